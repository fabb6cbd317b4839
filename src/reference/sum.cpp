#include "reference/sum.hpp"

#include <algorithm>
#include <cmath>

namespace windward::reference {
namespace {

using Number = std::vector<std::uint64_t>;

void add_word(Number& number, int word, std::uint64_t value) {
  for (; value != 0; ++word) {
    number[word] += value;
    value = number[word] < value ? 1 : 0;
  }
}

void add_at_bit(Number& number, int bit, std::uint64_t value) {
  add_word(number, bit / 64, value << (bit % 64));
  if (bit % 64 != 0) add_word(number, bit / 64 + 1, value >> (64 - bit % 64));
}

Number difference(Number larger, const Number& smaller) {
  bool borrow = false;
  for (std::size_t i = 0; i < larger.size(); ++i) {
    const bool next_borrow = larger[i] < smaller[i] || (borrow && larger[i] == smaller[i]);
    larger[i] -= smaller[i] + (borrow ? 1 : 0);
    borrow = next_borrow;
  }
  return larger;
}

double rounded(const Number& number, int lowest) {
  const auto bit = [&](int i) { return (number[i / 64] >> (i % 64)) & 1; };
  int top = static_cast<int>(number.size()) * 64 - 1;
  while (top > 0 && bit(top) == 0) --top;
  const int last = std::max(top - 52, -1074 - lowest);
  std::uint64_t mantissa = 0;
  for (int i = top; i >= last; --i) mantissa = 2 * mantissa + bit(i);
  bool above_half = false;
  for (int i = 0; i < last - 1; ++i) above_half = above_half || bit(i) == 1;
  if (bit(last - 1) == 1 && (above_half || mantissa % 2 == 1)) ++mantissa;
  return std::ldexp(static_cast<double>(mantissa), last + lowest);
}

}  // namespace

void Sum::add(double value) {
  if (!std::isfinite(value)) {
    not_finite_ += value;
    return;
  }
  int exponent = 0;
  const auto mantissa = static_cast<std::uint64_t>(std::frexp(std::abs(value), &exponent) * 0x1p53);
  add_at_bit(value < 0 ? negative_ : positive_, exponent - 53 - lowest, mantissa);
}

double Sum::value() const {
  if (not_finite_ != 0) return not_finite_;
  const bool below_zero = std::lexicographical_compare(positive_.rbegin(), positive_.rend(),
                                                       negative_.rbegin(), negative_.rend());
  return below_zero ? 0.0 - rounded(difference(negative_, positive_), lowest)
                    : rounded(difference(positive_, negative_), lowest);
}

}  // namespace windward::reference
