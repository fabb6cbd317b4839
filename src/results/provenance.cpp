#include "results/provenance.hpp"

#include <fmt/format.h>

#include <atomic>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"

namespace windward {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerInfo, rank, thread, host, device, model)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchRecord, first_step, split, workers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InputRecord, file, path, checksum)

namespace {

namespace fs = std::filesystem;

/// The digest of a file's 8-byte words and of its length; nothing if it cannot be read.
std::optional<std::string> checksum_of(const fs::path& path) {
  std::error_code failure;
  const auto bytes = static_cast<Index>(fs::file_size(path, failure));
  if (failure) return {};
  constexpr Index block = 1 << 15;
  std::atomic<std::uint64_t> digest = scramble(bytes);
  std::atomic<bool> whole = true;
  on_cores(divide_up(bytes, 8 * block), 4, [&](Index first, Index end) {
    std::ifstream file(path, std::ios::binary);
    file.seekg(8 * block * first);
    std::vector<std::uint64_t> words(block);
    std::uint64_t sum = 0;
    for (Index start = first * block; start < end * block && file; start += block) {
      const Index size = std::min(8 * block, bytes - 8 * start);
      words[(size - 1) / 8] = 0;
      file.read(reinterpret_cast<char*>(words.data()), size);
      for (Index i = 0; i < divide_up(size, 8); ++i) sum += digest_term(words[i], start + i);
    }
    digest += sum;
    if (!file) whole = false;
  });
  return whole ? std::optional(fmt::format("{:016x}", digest.load())) : std::nullopt;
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
  std::set<std::string> seen;
  for (const ArraySpec* array : arrays) {
    if (!seen.insert(array->file).second) continue;
    const auto checksum = checksum_of(array->path);
    if (!checksum) throw InputError("cannot read the input " + array->path.string());
    records.push_back({array->file, fs::canonical(array->path).string(), *checksum});
  }
  return records;
}

void find_inputs(const std::vector<ArraySpec*>& arrays, const std::vector<InputRecord>& records,
                 const fs::path& result) {
  std::vector<ArraySpec> found;
  for (const InputRecord& record : records) found.push_back({record.file, find_input(record, result)});
  // Each series is made anew, so its later files' entries do not outlast this.
  std::vector<ArraySpec*> firsts = arrays;
  std::erase_if(firsts, [](const ArraySpec* array) { return array->patterns.empty(); });
  for (ArraySpec* array : firsts) {
    std::vector<ArraySpec> files;
    for (const std::string& pattern : array->patterns) {
      const bool literal = std::ranges::count(records, pattern, &InputRecord::file) > 0;
      std::ranges::copy_if(found, std::back_inserter(files), [&](const ArraySpec& input) {
        return literal ? input.file == pattern : matches(pattern, input.file);
      });
    }
    if (files.empty()) continue;
    array->file = files.front().file;
    array->path = files.front().path;
    array->others.assign(files.begin() + 1, files.end());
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
