// Adds whole arrays to an accumulator at vector speed.
//
// Adding and then subtracting a large power of two rounds a value to a coarse grid, without error
// in the remainder. The rounded parts of a block add exactly in plain doubles, in any order, so a
// block costs one addition to the long accumulator for every 41 bits that its values span.

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "exact/clones.hpp"
#include "windward/accumulator.hpp"

namespace windward {
namespace {

constexpr int block_bits = 10;
constexpr std::size_t block_size = std::size_t{1} << block_bits;
constexpr int most_slices = 8;
constexpr double too_large = 0x1p1000;
constexpr double too_small_to_split = 0x1p-960;

using Block = std::array<double, block_size>;

/// Not finite if any value is not.
WINDWARD_CLONED double bound_of(const double* values, std::size_t count) {
  double bound = 0;
#pragma omp simd reduction(+ : bound)
  for (std::size_t i = 0; i < count; ++i) bound += std::abs(values[i]);
  return bound;
}

/// Takes the leading bits off every value, and returns their exact sum.
WINDWARD_CLONED double take_slice(double* values, std::size_t count, double pivot) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < count; ++i) {
    const double leading = (pivot + values[i]) - pivot;
    values[i] -= leading;
    sum += leading;
  }
  return sum;
}

/// Writes each product as high + low. Returns false if one is too large or small for that.
WINDWARD_CLONED bool split_products(const double* a, const double* b, std::size_t count,
                                    double* high, double* low) {
  std::int64_t misfits = 0;
#pragma omp simd reduction(+ : misfits)
  for (std::size_t i = 0; i < count; ++i) {
    high[i] = a[i] * b[i];
    low[i] = std::fma(a[i], b[i], -high[i]);
    const double size = std::abs(high[i]);
    const double least = std::min(std::abs(a[i]), std::abs(b[i])) == 0 ? 0 : too_small_to_split;
    misfits += size < too_large ? 0 : 1;
    misfits += size < least ? 1 : 0;
  }
  return misfits == 0;
}

void add_block(Accumulator& sum, Block& values, std::size_t count) {
  for (int slice = 0; slice < most_slices; ++slice) {
    const double bound = bound_of(values.data(), count);
    if (bound == 0) return;
    if (!(bound < too_large)) break;
    sum.add(take_slice(values.data(), count, std::ldexp(1.0, std::ilogb(bound) + 2)));
  }
  for (std::size_t i = 0; i < count; ++i) sum.add(values[i]);
}

}  // namespace

void Accumulator::add(std::span<const double> values) {
  Block block;
  for (std::size_t first = 0; first < values.size(); first += block_size) {
    const std::size_t count = std::min(block_size, values.size() - first);
    std::copy_n(&values[first], count, block.begin());
    add_block(*this, block, count);
  }
}

void Accumulator::add_products(std::span<const double> a, std::span<const double> b) {
  if (a.size() != b.size()) throw std::invalid_argument("add_products: the lengths differ");
  Block high;
  Block low;
  for (std::size_t first = 0; first < a.size(); first += block_size) {
    const std::size_t count = std::min(block_size, a.size() - first);
    if (split_products(&a[first], &b[first], count, high.data(), low.data())) {
      add_block(*this, high, count);
      add_block(*this, low, count);
    } else {
      for (std::size_t i = first; i < first + count; ++i) add_product(a[i], b[i]);
    }
  }
}

}  // namespace windward
