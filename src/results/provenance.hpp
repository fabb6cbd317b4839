#pragma once

// What a result file records about where it came from.

#include <filesystem>
#include <string>
#include <vector>

#include "core/box.hpp"
#include "files/array_spec.hpp"
#include "team/worker.hpp"

namespace windward {

struct InputRecord {
  /// As the deck has it.
  std::string file;
  /// Absolute.
  std::string path;
  std::string checksum;

  friend bool operator==(const InputRecord&, const InputRecord&) = default;
};

/// Reads each file once, whole, for its checksum.
std::vector<InputRecord> record_inputs(const std::vector<ArraySpec*>& arrays);

/// Points each array at its recorded file: where it was, or else beside the result. Throws an
/// InputError if it is missing or has changed.
void find_inputs(const std::vector<ArraySpec*>& arrays, const std::vector<InputRecord>& records,
                 const std::filesystem::path& result);

/// As JSON, and back. Text that is not such JSON is an InputError.
std::string to_text(const std::vector<LaunchRecord>& launches);
std::string to_text(const std::vector<InputRecord>& inputs);
std::vector<LaunchRecord> parse_launches(const std::string& text);
std::vector<InputRecord> parse_inputs(const std::string& text);

}  // namespace windward
