#include "devices/host.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>

namespace windward {
namespace {

namespace fs = std::filesystem;

/// The rest of the first line of a file that starts with `key`.
std::optional<std::string> line_after(const fs::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return {};
}

std::optional<double> number_after(const fs::path& path, std::string_view key) {
  const std::string text = line_after(path, key).value_or("");
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  return end == text.c_str() ? std::nullopt : std::optional(value);
}

/// The least room under the limits of a control group and its ancestors. Cached files count as
/// room, since the kernel drops them first.
double room_in_group(const fs::path& root, fs::path group, const char* limit_file,
                     const char* used_key) {
  double room = std::numeric_limits<double>::infinity();
  for (;; group = group.parent_path()) {
    const fs::path folder = root / group.relative_path();
    if (const auto limit = number_after(folder / limit_file, "")) {
      room = std::min(room, *limit - number_after(folder / "memory.stat", used_key).value_or(0));
    }
    if (!group.has_relative_path()) return room;
  }
}

}  // namespace

std::string cpu_model() {
  const std::string line = line_after("/proc/cpuinfo", "model name").value_or("");
  const std::size_t start = line.find_first_not_of(" \t:");
  return start == std::string::npos ? "CPU" : line.substr(start);
}

double free_host_bytes() {
  double room = 1024 * number_after("/proc/meminfo", "MemAvailable:")
                           .value_or(std::numeric_limits<double>::infinity());
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string path = line.substr(line.rfind(':') + 1);
    if (line.starts_with("0::")) {
      room = std::min(room, room_in_group("/sys/fs/cgroup", path, "memory.max", "anon "));
    } else if (line.find(":memory:") != std::string::npos) {
      room = std::min(room, room_in_group("/sys/fs/cgroup/memory", path, "memory.limit_in_bytes",
                                          "total_rss "));
    }
  }
  return room;
}

}  // namespace windward
