#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace windward {

/// A sum of doubles, and of products of two doubles, held without any rounding.
///
/// It is one long fixed-point integer that spans every such product, so the order of additions and
/// merges cannot change the result. Infinities and NaNs follow IEEE 754.
class Accumulator {
 public:
  /// Digit i weighs 2^(digit_bits * i + lowest_exponent).
  static constexpr int digit_bits = 32;
  static constexpr int lowest_exponent = -2176;
  static constexpr std::size_t digit_count = 136;

  /// The digits, then the counts of NaN, +infinity and -infinity. The elementwise sum of the words
  /// of up to 2^31 accumulators (by MPI_SUM, say) is the words of their merger.
  using Words = std::array<std::int64_t, digit_count + 3>;

  Accumulator() = default;
  explicit Accumulator(const Words& words);

  void add(double value);
  void add(std::span<const double> values);
  void add_product(double a, double b);
  /// Adds a[i] * b[i] for every i. Throws std::invalid_argument if the lengths differ.
  void add_products(std::span<const double> a, std::span<const double> b);
  void merge(const Accumulator& other);

  /// The sum, rounded once to the nearest double, ties to even. Zero is +0.
  [[nodiscard]] double value() const;
  /// The decimal digits of a finite sum's whole part, after a minus sign if it is negative.
  [[nodiscard]] std::string digits() const;
  [[nodiscard]] Words words() const;

 private:
  void add_scaled(std::uint64_t magnitude, int exponent, bool negative);
  void add_not_finite(double value);

  Words words_{};
  int additions_since_carry_ = 0;
};

}  // namespace windward
