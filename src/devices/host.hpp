#pragma once

#include <optional>
#include <string>

namespace windward {

std::string cpu_model();

/// The memory that this node can still give, within any control group's limit.
double free_host_bytes();

/// Why this process cannot take so many more bytes under `ulimit -v` or `-d`, if it cannot.
std::optional<std::string> lack_under_ulimit(double bytes);

}  // namespace windward
