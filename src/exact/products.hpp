#pragma once

#include <cstdint>
#include <tuple>

#include "windward/exact.hpp"

namespace windward {

inline constexpr std::int64_t words_per_sum = std::tuple_size_v<Accumulator::Words>;

/// A batch of exact dot products, all in one device's memory: `a` with each row of `b`.
struct Products {
  /// So that no word can overflow before its carries are made.
  static constexpr std::int64_t longest = std::int64_t{1} << 29;

  /// On a GPU, null stands for ones.
  const double* a;
  const double* b;
  std::int64_t rows;
  std::int64_t length;
  /// An Accumulator's words for each row.
  std::int64_t* words;
  /// Whether the products are added to those words, rather than replace them.
  bool add = false;
};

/// Queues the work on the current GPU, and returns a cudaError_t.
int launch_products(const Products& products, CUstream_st* stream, int multiprocessors);

/// See accumulate_products; `a` may be null.
Accumulator accumulate_on_gpu(const double* a, const double* b, std::int64_t length,
                              CUstream_st* stream);

}  // namespace windward
