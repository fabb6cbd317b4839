#include "results/result.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/text.hpp"
#include "deck/advection_deck.hpp"
#include "windward/version.hpp"

namespace windward {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_status = 7;

}  // namespace

std::string ResultHeader::run_deck() const {
  return format < 2 ? with_fixed_splitting(deck) : deck;
}

void write_header(hdf5::File& file, const ResultHeader& header) {
  file.set("format_version", format_version);
  file.set("windward_version", std::string(version));
  file.set("kind", header.kind);
  file.set("status", name_of(header.status), longest_status);
  if (!header.run_id.empty()) file.set("run_id", header.run_id);
  file.set("deck", header.deck);
  file.set("inputs", to_text(header.inputs));
  file.set("launches", to_text(header.launches));
}

void write_status(hdf5::File& file, Status status) {
  file.set("status", name_of(status), longest_status);
  file.flush();
}

ResultHeader read_header(const hdf5::File& file, const fs::path& path) {
  const auto format = file.number("format_version");
  if (format && *format > format_version) {
    throw InputError(
        fmt::format("{} has format version {}, and this Windward reads up to {}; "
                    "use a newer one",
                    path.string(), *format, format_version));
  }
  const auto required = [&](const char* name) {
    const auto text = format ? file.text(name) : std::nullopt;
    if (text) return *text;
    throw InputError(fmt::format("{} is not a Windward result: it lacks the attribute {}",
                                 path.string(), format ? name : "format_version"));
  };
  ResultHeader header{required("kind"), required("deck"), parse_inputs(required("inputs")),
                      parse_launches(required("launches"))};
  const auto* status = std::ranges::find(status_names, required("status"));
  if (status == status_names.end()) throw InputError(path.string() + " has an unknown status");
  header.status = static_cast<Status>(status - status_names.begin());
  header.run_id = file.text("run_id").value_or("");
  header.format = static_cast<Index>(*format);
  return header;
}

fs::path beside(const fs::path& output, const std::string& ending) {
  // Any other extension stays, so that a.1 and a.2 do not share their files.
  fs::path path = output;
  if (path.extension() == ".h5") path.replace_extension();
  return path += ending;
}

void check_output(const fs::path& path, bool overwrite, const std::vector<fs::path>& inputs,
                  double bytes) {
  std::error_code ignored;
  const std::string name = path.string();
  const bool exists = fs::exists(path, ignored);
  for (const fs::path& input : inputs) {
    if (fs::equivalent(path, input, ignored)) {
      throw InputError(fmt::format("the output {} is also an input; choose another with -o", name));
    }
  }
  if (exists && !fs::is_regular_file(path, ignored)) {
    throw InputError(fmt::format("the output {} is not a plain file; name one with -o", name));
  }
  if (exists && !overwrite) {
    throw InputError(fmt::format(
        "the output {} exists already; replace it with --overwrite, or choose another with -o",
        name));
  }
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  if (access((folder / ".").c_str(), W_OK) != 0 || (exists && access(path.c_str(), W_OK) != 0)) {
    throw MachineError(fmt::format("cannot write {}: {}; choose another place with -o", name,
                                   std::strerror(errno)));
  }
  const double room = static_cast<double>(fs::space(folder, ignored).available) +
                      (exists ? static_cast<double>(fs::file_size(path, ignored)) : 0);
  if (bytes > room) {
    throw MachineError(fmt::format(
        "the output {} needs {}, and its disk has {} free; write less, or elsewhere with -o", name,
        bytes_text(bytes), bytes_text(room)));
  }
}

}  // namespace windward
