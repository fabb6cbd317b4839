#include "solver/totals.hpp"

#include <cmath>
#include <mutex>

#include "core/hash.hpp"
#include "core/parallel.hpp"

namespace windward {
namespace {

constexpr Index grain = 1 << 14;
constexpr Index chunk = 2048;

std::uint64_t digest_of(const Patch& patch, const Box& domain, Index first, Index end) {
  std::uint64_t digest = 0;
  while (first < end) {
    const Index3 cell = patch.box.cell(first);
    const Index count = std::min(patch.box.hi[0] - cell[0], end - first);
    const Index position = domain.position(cell);
    for (Index i = 0; i < count; ++i) digest += digest_term(patch.values[first + i], position + i);
    first += count;
  }
  return digest;
}

}  // namespace

std::uint64_t digest_of(const Patch& patch, const Box& domain) {
  return digest_of(patch, domain, 0, patch.box.volume());
}

void Totals::add(const Patch& patch, const Box& domain) {
  std::mutex merging;
  on_cores(patch.box.volume(), grain, [&](Index first, Index end) {
    Totals part;
    std::array<double, chunk> sizes;
    for (Index at = first; at < end; at += chunk) {
      const auto values = std::span(patch.values).subspan(at, std::min(chunk, end - at));
      std::ranges::transform(values, sizes.begin(), [](double v) { return std::abs(v); });
      part.sum.add(values);
      part.absolute_sum.add(std::span(sizes).first(values.size()));
      part.not_finite += std::ranges::count_if(values, [](double v) { return !std::isfinite(v); });
      part.digest += digest_of(patch, domain, at, at + std::ssize(values));
    }
    const std::lock_guard lock(merging);
    sum.merge(part.sum);
    absolute_sum.merge(part.absolute_sum);
    digest += part.digest;
    not_finite += part.not_finite;
  });
}

void Totals::merge(const Communicator& ranks) {
  sum = ranks.sum(sum);
  absolute_sum = ranks.sum(absolute_sum);
  digest = ranks.sum(static_cast<Index>(digest));
  not_finite = ranks.sum(not_finite);
}

void ErrorTotals::add(const Patch& field, const Patch& exact) {
  std::mutex merging;
  on_cores(field.box.volume(), grain, [&](Index first, Index end) {
    ErrorTotals part;
    std::array<double, chunk> storage;
    for (Index at = first; at < end; at += chunk) {
      const auto errors = std::span(storage).first(std::min(chunk, end - at));
      for (Index i = 0; i < std::ssize(errors); ++i) {
        errors[i] = std::abs(field.values[at + i] - exact.values[at + i]);
        part.max_ = std::max(part.max_, errors[i]);
      }
      part.absolute_sum_.add(errors);
      part.square_sum_.add_products(errors, errors);
    }
    const std::lock_guard lock(merging);
    max_ = std::max(max_, part.max_);
    absolute_sum_.merge(part.absolute_sum_);
    square_sum_.merge(part.square_sum_);
  });
}

ErrorNorms ErrorTotals::norms(const Communicator& ranks, Index cells) const {
  const auto count = static_cast<double>(cells);
  ErrorNorms norms{ranks.max(max_), ranks.sum(absolute_sum_).value() / count,
                   std::sqrt(ranks.sum(square_sum_).value() / count)};
  if (std::isnan(norms.l1)) norms.max = norms.l1;  // a maximum passes NaNs over
  return norms;
}

}  // namespace windward
