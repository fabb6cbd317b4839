#pragma once

// Sums over a field. All are exact, so they are the same however the field is cut up.

#include <cstdint>

#include "comm/communicator.hpp"
#include "core/patch.hpp"
#include "windward/accumulator.hpp"

namespace windward {

/// A patch's share of the digest of a field on `domain`.
std::uint64_t digest_of(const Patch& patch, const Box& domain);

struct Totals {
  Accumulator sum;
  Accumulator absolute_sum;
  std::uint64_t digest = 0;
  Index not_finite = 0;

  void add(const Patch& patch, const Box& domain);
  /// Collective.
  void merge(const Communicator& ranks);
};

struct ErrorNorms {
  double max = 0;
  /// The mean absolute error, and the root-mean-square error.
  double l1 = 0;
  double l2 = 0;
};

class ErrorTotals {
 public:
  void add(const Patch& field, const Patch& exact);
  /// Collective.
  [[nodiscard]] ErrorNorms norms(const Communicator& ranks, Index cells) const;

 private:
  double max_ = 0;
  Accumulator absolute_sum_;
  Accumulator square_sum_;
};

}  // namespace windward
