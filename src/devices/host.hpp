#pragma once

#include <string>
#include <vector>

namespace windward {

/// The cores that the launcher lets this process use.
std::vector<int> allowed_cores();

std::string cpu_model();

/// The memory that this node can still give, within any control group's limit.
double free_host_bytes();

}  // namespace windward
