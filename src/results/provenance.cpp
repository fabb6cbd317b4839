#include "results/provenance.hpp"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/hash.hpp"

namespace windward {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerInfo, rank, thread, host, device, model)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchRecord, first_step, split, workers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InputRecord, file, path, checksum)

namespace {

namespace fs = std::filesystem;

/// The digest of a file's 8-byte words and of its length; nothing if it cannot be read.
std::optional<std::string> checksum_of(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return {};
  std::ifstream file(path, std::ios::binary);
  std::vector<std::uint64_t> words(1 << 16);
  std::uint64_t digest = 0;
  Index bytes = 0;
  while (file) {
    std::ranges::fill(words, 0);
    file.read(reinterpret_cast<char*>(words.data()), std::ssize(words) * 8);
    for (Index i = 0; i < divide_up(file.gcount(), 8); ++i) {
      digest += digest_term(words[i], bytes / 8 + i);
    }
    bytes += file.gcount();
  }
  if (!file.eof()) return {};
  return fmt::format("{:016x}", digest + scramble(bytes));
}

fs::path find_input(const InputRecord& record, const fs::path& result) {
  const fs::path folder = result.parent_path();
  std::optional<fs::path> changed;
  for (const fs::path& place :
       {fs::path(record.path), folder / record.file, folder / fs::path(record.file).filename()}) {
    const auto checksum = checksum_of(place);
    if (checksum == record.checksum) return place;
    if (checksum && !changed) changed = place;
  }
  throw InputError(fmt::format("the input {} {}; put the original there, or beside {}",
                               changed.value_or(record.path).string(),
                               changed ? "has changed since the run" : "is missing",
                               result.string()));
}

template <class T>
std::string dump(const T& value) {
  return nlohmann::json(value).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

template <class T>
T parse(const std::string& text) {
  try {
    return nlohmann::json::parse(text).get<T>();
  } catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("the file's record of its origin is damaged: {}", error.what()));
  }
}

}  // namespace

std::vector<InputRecord> record_inputs(const std::vector<ArraySpec*>& arrays) {
  std::vector<InputRecord> records;
  for (const ArraySpec* array : arrays) {
    if (std::ranges::count(records, array->file, &InputRecord::file) > 0) continue;
    const auto checksum = checksum_of(array->path);
    if (!checksum) throw InputError("cannot read the input " + array->path.string());
    records.push_back({array->file, fs::canonical(array->path).string(), *checksum});
  }
  return records;
}

void find_inputs(const std::vector<ArraySpec*>& arrays, const std::vector<InputRecord>& records,
                 const fs::path& result) {
  for (const InputRecord& record : records) {
    const fs::path found = find_input(record, result);
    for (ArraySpec* array : arrays) {
      if (array->file == record.file) array->path = found;
    }
  }
}

std::string to_text(const std::vector<LaunchRecord>& launches) { return dump(launches); }
std::string to_text(const std::vector<InputRecord>& inputs) { return dump(inputs); }

std::vector<LaunchRecord> parse_launches(const std::string& text) {
  return parse<std::vector<LaunchRecord>>(text);
}
std::vector<InputRecord> parse_inputs(const std::string& text) {
  return parse<std::vector<InputRecord>>(text);
}

}  // namespace windward
