#pragma once

// Who gets what on one node. These functions are pure, and every rank of the node calls them with
// the same lists, so the ranks agree without further talk.

#include <string>
#include <vector>

namespace windward {

/// The UUIDs that fall to one rank, given those that each rank of its node can see. Ranks that see
/// the same cards divide them, and share them only when there are too few.
std::vector<std::string> share_of_gpus(const std::vector<std::vector<std::string>>& visible,
                                       int rank);

/// How many cores fall to one rank, given those that each rank of its node may use; at least one.
int share_of_cores(const std::vector<std::vector<int>>& allowed, int rank);

}  // namespace windward
