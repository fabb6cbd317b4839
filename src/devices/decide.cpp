#include "devices/decide.hpp"

#include <algorithm>

namespace windward {
namespace {

/// A rank's part of what it sees, when all ranks that see the same things divide them.
template <class T>
std::vector<T> share_of(const std::vector<std::vector<T>>& seen, int rank) {
  const auto same = [&](const std::vector<T>& other) {
    return std::ranges::is_permutation(other, seen[rank]);
  };
  const std::size_t ranks = std::ranges::count_if(seen, same);
  const std::size_t place = std::count_if(seen.begin(), seen.begin() + rank, same);
  // Ranks may see the same things in different orders, so the first one's order counts.
  const std::vector<T>& all = *std::ranges::find_if(seen, same);
  if (all.empty()) return {};
  if (all.size() < ranks) return {all[place % all.size()]};
  return {all.begin() + place * all.size() / ranks, all.begin() + (place + 1) * all.size() / ranks};
}

}  // namespace

std::vector<std::string> share_of_gpus(const std::vector<std::vector<std::string>>& visible,
                                       int rank) {
  return share_of(visible, rank);
}

int share_of_cores(const std::vector<std::vector<int>>& allowed, int rank) {
  return std::max(static_cast<int>(share_of(allowed, rank).size()), 1);
}

}  // namespace windward
