#pragma once

#include <string>

namespace windward {

std::string cpu_model();

/// The memory that this node can still give, within any control group's limit.
double free_host_bytes();

}  // namespace windward
