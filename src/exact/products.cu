// Exact dot products at the speed of memory.
//
// A warp takes 256 products at a time, each as two doubles: high = a*b, and low = fma(a, b, -high).
// Adding such a value to a far larger pivot rounds it to the pivot's last bit, and what the pivot
// did not take is exactly known. The pivot's own bits then count what it took:
//
//   values   xxxxxxxxxxxxxxx.............          each slice takes 47 bits off every value,
//                xxxxxxxxxxxxxxx.........          starting at the largest that is left
//                         xxxxxxxxxxxxxxx
//            |- slice 1 -|- slice 2 -|- 3 -|   ->  one integer each  ->  the warp's accumulator
//
// Usual data take three or four slices, which is less time than loading them. Data of any spread
// only take more. Products too large or too small for two doubles are added as integers.

#include <algorithm>
#include <array>

#include "exact/products.hpp"

namespace windward {
namespace {

using Word = unsigned long long;
using Wide = unsigned __int128;

constexpr int warp_size = 32;
constexpr int warps = 4;
constexpr int blocks_per_multiprocessor = 8;
constexpr int per_lane = 8;
constexpr int tile = warp_size * per_lane;
constexpr int nans = Accumulator::digit_count;

using Values = std::array<double, per_lane>;

/// The high word of |x|, which orders magnitudes without the FP64 units.
__device__ unsigned size_of(double x) { return __double2hiint(x) & 0x7fffffff; }
constexpr unsigned size_of_power(int exponent) {
  return static_cast<unsigned>(exponent + 1023) << 20;
}

__device__ unsigned largest_of(const Values& values) {
  unsigned largest = 0;
#pragma unroll
  for (const double x : values) largest = max(largest, size_of(x));
  return largest;
}

__device__ unsigned warp_max(unsigned x) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(~0U, x);
#else
  for (int i = 1; i < warp_size; i *= 2) x = max(x, __shfl_xor_sync(~0U, x, i));
  return x;
#endif
}

/// |x| is at most 2^51.
__device__ long long warp_sum(long long x) {
#if __CUDA_ARCH__ >= 800
  const long long high = __reduce_add_sync(~0U, static_cast<int>(x >> 26));
  return high * (1 << 26) + __reduce_add_sync(~0U, static_cast<unsigned>(x) & ((1 << 26) - 1));
#else
  for (int i = 1; i < warp_size; i *= 2) x += __shfl_xor_sync(~0U, x, i);
  return x;
#endif
}

/// Moves the leading bits of every value into `bin`.
__device__ void take_from(Values& values, double& bin) {
#pragma unroll
  for (double& x : values) {
    const double sum = bin + x;
    x -= sum - bin;
    bin = sum;
  }
}

/// `largest` is the warp's. The first slice leaves `low` alone, as it lies wholly below.
template <bool First>
__device__ void take_slice(Values& high, Values& low, unsigned largest, Word* digits) {
  // 1.5 * 2^6 above the largest, so that sixteen values leave the bin's exponent as it is.
  const int exponent = static_cast<int>(largest >> 20) + 6;
  const double pivot = __hiloint2double(exponent << 20 | 1 << 19, 0);
  double bin = pivot;
  take_from(high, bin);
  if constexpr (!First) take_from(low, bin);
  const long long count = warp_sum(__double_as_longlong(bin) - __double_as_longlong(pivot));

  const int position = exponent - 1075 - Accumulator::lowest_exponent;
  const int shift = position % 32;
  const int lane = static_cast<int>(threadIdx.x);
  const long long upper = count >> (32 - shift);
  const Word digit = lane == 0   ? static_cast<unsigned>(count) << shift
                     : lane == 1 ? static_cast<unsigned>(upper)
                                 : static_cast<Word>(upper >> 32);
  if (lane < 3) digits[position / 32 + lane] += digit;
  __syncwarp();
}

__device__ __noinline__ void add_as_integers(double a, double b, Word* digits) {
  if (!isfinite(a) || !isfinite(b)) {
    atomicAdd(&digits[nans + (isnan(a * b) ? 0 : a * b > 0 ? 1 : 2)], 1);
    return;
  }
  int position = -Accumulator::lowest_exponent;
  Wide product = 1;
  for (const double x : {a, b}) {
    const int biased = static_cast<int>(size_of(x) >> 20);
    product *= (__double_as_longlong(x) & ((1LL << 52) - 1)) | (biased == 0 ? 0 : 1LL << 52);
    position += max(biased, 1) - 1075;
  }
  const Word sign = signbit(a) == signbit(b) ? 1 : ~Word{0};
  digits += position / 32;
  atomicAdd(digits, sign * (static_cast<unsigned>(product) << position % 32));
  for (product >>= 32 - position % 32; product != 0; product >>= 32) {
    atomicAdd(++digits, sign * static_cast<unsigned>(product));
  }
}

/// Adds the products of a tile, of which the first `count` exist.
template <bool Whole>
__device__ void add_tile(const double* a, const double* b, int count, Word* digits) {
  Values x;
  Values y;
#pragma unroll
  for (int j = 0; j < per_lane; ++j) {
    const int i = j * warp_size + static_cast<int>(threadIdx.x);
    x[j] = a != nullptr && (Whole || i < count) ? __ldg(a + i) : 1;
    y[j] = Whole || i < count ? __ldg(b + i) : 0;
  }

  Values high;
  Values low;
  unsigned misfits = 0;
#pragma unroll
  for (int j = 0; j < per_lane; ++j) {
    high[j] = x[j] * y[j];
    low[j] = fma(x[j], y[j], -high[j]);
    // Within this range every bit of both is a normal number, and so is every pivot.
    constexpr unsigned least = size_of_power(-900);
    if (size_of(high[j]) - least >= size_of_power(1000) - least) {
      if (high[j] != 0 || (x[j] != 0 && y[j] != 0)) misfits |= 1U << j;
      high[j] = low[j] = 0;
    }
  }

  unsigned largest = warp_max(largest_of(high));
  if (largest != 0) take_slice<true>(high, low, largest, digits);
  while ((largest = warp_max(max(largest_of(high), largest_of(low)))) != 0) {
    take_slice<false>(high, low, largest, digits);
  }

  for (; misfits != 0; misfits &= misfits - 1) {
    const int i =
        (__ffs(static_cast<int>(misfits)) - 1) * warp_size + static_cast<int>(threadIdx.x);
    add_as_integers(a == nullptr ? 1 : a[i], b[i], digits);
  }
  __syncwarp();
}

/// `sharers` warps take turns at the tiles of each row.
__global__ void __launch_bounds__(warp_size* warps, blocks_per_multiprocessor)
    add_products(Products products, int sharers) {
  __shared__ Word all_digits[warps][words_per_sum];
  Word* const digits = all_digits[threadIdx.y];
  const std::int64_t warp = std::int64_t{blockIdx.x} * warps + threadIdx.y;
  const std::int64_t row = warp / sharers;
  if (row >= products.rows) return;
  for (unsigned i = threadIdx.x; i < words_per_sum; i += warp_size) digits[i] = 0;
  __syncwarp();

  const double* const b = products.b + row * products.length;
  const auto length = static_cast<int>(products.length);
  for (int first = static_cast<int>(warp % sharers) * tile; first < length;
       first += sharers * tile) {
    const double* const a = products.a == nullptr ? nullptr : products.a + first;
    length - first >= tile ? add_tile<true>(a, b + first, tile, digits)
                           : add_tile<false>(a, b + first, length - first, digits);
  }

  Word* const words = reinterpret_cast<Word*>(products.words) + row * words_per_sum;
  for (unsigned i = threadIdx.x; i < words_per_sum; i += warp_size) {
    if (digits[i] != 0) atomicAdd(&words[i], digits[i]);
  }
}

}  // namespace

int launch_products(const Products& products, CUstream_st* stream, int multiprocessors) {
  if (!products.add)
    cudaMemsetAsync(products.words, 0, products.rows * sizeof(Accumulator::Words), stream);
  // Several waves of blocks even out the multiprocessors' speeds.
  const std::int64_t wanted = 4L * multiprocessors * blocks_per_multiprocessor * warps;
  const std::int64_t sharers =
      std::max<std::int64_t>(std::min(wanted / products.rows, products.length / (2 * tile)), 1);
  const auto blocks = static_cast<unsigned>((products.rows * sharers + warps - 1) / warps);
  add_products<<<blocks, dim3(warp_size, warps), 0, stream>>>(products, static_cast<int>(sharers));
  return cudaGetLastError();
}

}  // namespace windward
