#include "files/units.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <udunits2.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <memory>
#include <mutex>

#include "core/error.hpp"
#include "files/dates.hpp"

namespace windward {
namespace {

/// UDUNITS-2's own definitions, as the build found them, so that no host needs them installed.
constexpr std::array database_parts{
#include "unit_database.inc"
};

using Unit = std::unique_ptr<ut_unit, decltype(&ut_free)>;
Unit owned(ut_unit* unit) { return {unit, ut_free}; }

/// The library reads only from a path, so the definitions get one in memory.
ut_system* read_database() {
  ut_set_error_message_handler(ut_ignore);
  const int file = memfd_create("units", MFD_CLOEXEC);
  const std::string text = fmt::format("<unit-system>{}</unit-system>", fmt::join(database_parts, ""));
  ut_system* system = nullptr;
  if (write(file, text.data(), text.size()) == std::ssize(text))
    system = ut_read_xml(fmt::format("/proc/self/fd/{}", file).c_str());
  const int cause = errno;
  close(file);
  if (system == nullptr)
    throw MachineError(fmt::format("cannot load the table of units: {}", std::strerror(cause)));
  // To UDUNITS-2 this is a millibarn, which no weather file means.
  ut_map_symbol_to_unit("mb", UT_ASCII, owned(ut_parse(system, "millibar", UT_ASCII)).get());
  return system;
}

/// The library takes one thread at a time.
class UnitSystem {
 public:
  UnitSystem() : lock_(mutex()) {
    static ut_system* const loaded = read_database();
    system_ = loaded;
  }

  /// Null if it is not a unit.
  [[nodiscard]] Unit parse(const std::string& text) const {
    constexpr std::size_t longest = 200;
    const bool plausible = !text.empty() && text.size() <= longest;
    return owned(plausible ? ut_parse(system_, text.c_str(), UT_UTF8) : nullptr);
  }

 private:
  static std::mutex& mutex() {
    static std::mutex one;
    return one;
  }

  std::lock_guard<std::mutex> lock_;
  ut_system* system_;
};

std::optional<double> convert(double value, const Unit& from, const Unit& to) {
  const std::unique_ptr<cv_converter, decltype(&cv_free)> converter(
      ut_get_converter(from.get(), to.get()), cv_free);
  return converter ? std::optional(cv_convert_double(converter.get(), value)) : std::nullopt;
}

}  // namespace

std::optional<double> conversion(const std::string& from, const std::string& to) {
  if (from.empty() || to.empty()) return {};
  if (from == to) return 1;
  const UnitSystem system;
  // A converter between the two would also turn a time into a frequency.
  const Unit ratio = owned(ut_divide(system.parse(from).get(), system.parse(to).get()));
  const std::optional<double> factor = convert(1, ratio, system.parse("1"));
  if (!factor || !std::isnormal(*factor)) return {};
  // Without the rounding of the library's chain of definitions, a hundredth is 0.01.
  const double round = std::stod(fmt::format("{:.12g}", *factor));
  return std::abs(round / *factor - 1) < 1e-15 ? round : *factor;
}

std::string per(const std::string& unit, const std::string& other) {
  return unit.empty() ? "" : fmt::format("({})/({})", unit, other);
}

std::optional<double> origin_of(const std::string& units, bool proleptic) {
  const UnitSystem system;
  const auto origin = convert(0, system.parse(units), system.parse("seconds since 1970-01-01"));
  if (!origin) return {};
  const double seconds = std::round(*origin * 1e3) / 1e3;
  if (!proleptic || seconds >= first_gregorian_date) return seconds;
  int year = 0;
  int month = 0;
  int day = 0;
  int hour = 0;
  int minute = 0;
  double second = 0;
  double resolution = 0;
  ut_decode_time(seconds + ut_encode_date(1970, 1, 1), &year, &month, &day, &hour, &minute, &second,
                 &resolution);
  return date_of(year, month, day) + 3600 * hour + 60 * minute + second;
}

}  // namespace windward
