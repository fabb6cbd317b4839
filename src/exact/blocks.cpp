// Adds whole arrays to an accumulator at vector speed.
//
// Adding and then subtracting a large power of two rounds a value to a coarse grid, without error
// in the remainder. The rounded parts of a block add exactly in plain doubles, in any order, so a
// block costs one addition to the long accumulator for every 41 bits that its values span.

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "exact/clones.hpp"
#include "windward/accumulator.hpp"

namespace windward {
namespace {

constexpr std::size_t block_size = 256;
/// Sums are kept in this many lanes, enough vectors to hide the latency of adding.
constexpr std::size_t lanes = 32;
constexpr int most_slices = 12;
constexpr double too_large = 0x1p1000;
constexpr double too_small_to_split = 0x1p-960;

using Lanes = std::array<double, lanes>;

/// Values, padded with zeros to a whole number of lanes.
struct Block {
  alignas(64) std::array<double, block_size> values;
  std::size_t size;
  /// The sum of their magnitudes; not finite if any of them is not.
  double bound;
};

[[gnu::always_inline]] inline double total_of(Lanes& sums) {
#pragma GCC unroll 8
  for (std::size_t half = lanes / 2; half > 0; half /= 2) {
#pragma omp simd
    for (std::size_t k = 0; k < half; ++k) sums[k] += sums[k + half];
  }
  return sums[0];
}

WINDWARD_CLONED_LOOP void find_bound(Block& block) {
  Lanes bound{};
  for (std::size_t i = 0; i < block.size; i += lanes) {
#pragma omp simd
    for (std::size_t k = 0; k < lanes; ++k) bound[k] += std::abs(block.values[i + k]);
  }
  block.bound = total_of(bound);
}

/// Takes the leading bits off every value, and returns their exact sum. Meanwhile it asks memory
/// for half a block at `coming`.
WINDWARD_CLONED_LOOP double take_slice(Block& block, double pivot, const double* coming) {
  Lanes sum{};
  Lanes bound{};
  for (std::size_t i = 0; i < block.size; i += lanes) {
    __builtin_prefetch(coming + i / 2, 0, 2);
    __builtin_prefetch(coming + i / 2 + 8, 0, 2);
#pragma omp simd
    for (std::size_t k = 0; k < lanes; ++k) {
      const double value = block.values[i + k];
      const double leading = (pivot + value) - pivot;
      block.values[i + k] = value - leading;
      sum[k] += leading;
      bound[k] += std::abs(value - leading);
    }
  }
  block.bound = total_of(bound);
  return total_of(sum);
}

/// Writes each product as high + low. Returns false if one is too large or small for that.
WINDWARD_CLONED_LOOP bool split_products(const double* a, const double* b, std::size_t count,
                                         Block& high, Block& low) {
  std::int64_t misfits = 0;
#pragma omp simd reduction(| : misfits)
  for (std::size_t i = 0; i < count; ++i) {
    const double product = a[i] * b[i];
    high.values[i] = product;
    low.values[i] = std::fma(a[i], b[i], -product);
    const double least = std::min(std::abs(a[i]), std::abs(b[i])) == 0 ? 0 : too_small_to_split;
    misfits |= std::abs(product) < too_large ? 0 : 1;
    misfits |= std::abs(product) < least ? 1 : 0;
  }
  return misfits == 0;
}

/// `coming` is the block that will be read next.
void add_block(Accumulator& sum, Block& block, std::size_t count, const double* coming) {
  block.size = (count + lanes - 1) / lanes * lanes;
  std::fill(block.values.begin() + count, block.values.begin() + block.size, 0.0);
  find_bound(block);
  for (int slice = 0; slice < most_slices && block.bound != 0 && block.bound < too_large; ++slice) {
    const double pivot = std::ldexp(1.0, std::ilogb(block.bound) + 2);
    sum.add(take_slice(block, pivot, coming + slice % 2 * block_size / 2));
  }
  for (std::size_t i = 0; i < count && block.bound != 0; ++i) sum.add(block.values[i]);
}

/// The usual block of products, whose sizes are within some 30 bits of each other, needs one slice
/// of the high parts and one of the low: what is left of each then adds exactly too.
struct NarrowBlock {
  std::array<double, 4> sums;
  double bound;
  bool too_wide;
};

/// The sums are exact if the bound comes out below `top`, a power of two, and it is not too wide.
WINDWARD_CLONED_LOOP NarrowBlock sum_narrow(const double* a, const double* b, std::size_t count,
                                            double top) {
  const double high_pivot = 3 * top;
  const double low_pivot = high_pivot * 0x1p-53;
  const double least = top * 0x1p-42;
  double high_sum = 0;
  double high_rest = 0;
  double low_sum = 0;
  double low_rest = 0;
  double bound = 0;
  std::int64_t too_wide = 0;
#pragma omp simd reduction(+ : high_sum, high_rest, low_sum, low_rest, bound) reduction(| : too_wide)
  for (std::size_t i = 0; i < count; ++i) {
    const double high = a[i] * b[i];
    const double low = std::fma(a[i], b[i], -high);
    const double high_lead = (high_pivot + high) - high_pivot;
    const double low_lead = (low_pivot + low) - low_pivot;
    high_sum += high_lead;
    high_rest += high - high_lead;
    low_sum += low_lead;
    low_rest += low - low_lead;
    bound += std::abs(high);
    too_wide |=
        std::abs(high) < (std::min(std::abs(a[i]), std::abs(b[i])) == 0 ? 0 : least) ? 1 : 0;
  }
  return {{high_sum, high_rest, low_sum, low_rest}, bound, too_wide != 0};
}

/// Adds a block if it is narrow. `top` is a guess from the block before, and is updated.
bool add_if_narrow(Accumulator& sum, const double* a, const double* b, std::size_t count,
                   double& top) {
  // Short blocks are taken where the data rise or fall steeply, so the next may be far larger.
  const double room = count > block_size ? 4 : 1024;
  for (int attempt = 0; attempt < 2; ++attempt) {
    const NarrowBlock block = sum_narrow(a, b, count, top);
    if (!(block.bound < too_large)) return false;
    const double tried =
        std::exchange(top, std::ldexp(room, std::ilogb(std::max(block.bound, 0x1p-900))));
    if (block.bound < tried && !block.too_wide) {
      for (const double part : block.sums) sum.add(part);
      return true;
    }
    if (block.too_wide && top >= tried) return false;
  }
  return false;
}

}  // namespace

void Accumulator::add(std::span<const double> values) {
  Block block;
  for (std::size_t first = 0; first < values.size(); first += block_size) {
    const std::size_t count = std::min(block_size, values.size() - first);
    std::copy_n(&values[first], count, block.values.begin());
    add_block(*this, block, count, values.data() + first + count);
  }
}

void Accumulator::add_products(std::span<const double> a, std::span<const double> b) {
  if (a.size() != b.size()) throw std::invalid_argument("add_products: the lengths differ");
  Block high;
  Block low;
  double top = 0x1p12;
  // Long blocks stream better, and short ones are more often narrow.
  std::size_t short_until = 0;
  for (std::size_t first = 0, count = 0; first < a.size(); first += count) {
    const bool is_long = first >= short_until;
    count = std::min(is_long ? 4 * block_size : block_size, a.size() - first);
    if (add_if_narrow(*this, &a[first], &b[first], count, top)) continue;
    if (is_long) {
      short_until = first + 64 * block_size;
      count = 0;
      continue;
    }
    if (split_products(&a[first], &b[first], count, high, low)) {
      add_block(*this, high, count, a.data() + first + count);
      add_block(*this, low, count, b.data() + first + count);
    } else {
      for (std::size_t i = first; i < first + count; ++i) add_product(a[i], b[i]);
    }
  }
}

}  // namespace windward
