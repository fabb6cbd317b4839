#include "files/times.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"
#include "files/dates.hpp"
#include "files/units.hpp"

namespace windward {
namespace {

/// A float32 count of days cannot hold an hour, yet that is what it means.
double roundest(double seconds, double rounding) {
  for (const double step : {3600.0, 60.0, 1.0}) {
    const double round = std::round(seconds / step) * step;
    if (std::abs(round - seconds) <= rounding) return round;
  }
  return seconds;
}

[[noreturn]] void refuse_time_units(const FileArray& variable, const std::string& units,
                                    const std::string& reason) {
  throw InputError(fmt::format(
      R"({} is in "{}", {}; give such as time_units = "hours since 1996-01-05", or choose one )"
      "time with `select`",
      variable.name(), units, reason));
}

[[noreturn]] void refuse_calendar(const FileArray& variable, const std::string& calendar,
                                  const std::string& step) {
  throw InputError(fmt::format(
      R"({} has the calendar {}, and only Gregorian dates are handled; give time_units = "{}" to )"
      "count its times without dates",
      variable.name(), calendar, step));
}

}  // namespace

std::string Times::text(double time) const {
  return kind == Kind::dates ? date_text(time) : fmt::format("t = {}", time);
}

Times read_times(const FileArray& variable, const std::optional<std::string>& given) {
  Times times{.values = variable.read_all()};
  const std::string units = given.value_or(variable.text("units"));
  if (units.empty()) return times;

  const std::size_t since = lower_case(units).find(" since ");
  const std::string step = units.substr(0, since);
  const auto seconds = conversion(step, "s");
  if (!seconds) refuse_time_units(variable, units, "which is not a unit of time");
  if (step.find("month") != std::string::npos || conversion(step, "year") == 1.0)
    refuse_time_units(variable, units, "but months and years are not all of one length");
  times.kind = since == std::string::npos ? Times::Kind::seconds : Times::Kind::dates;

  const std::string calendar = lower_case(variable.text("calendar"));
  const bool proleptic = calendar == "proleptic_gregorian";
  if (times.kind == Times::Kind::dates) {
    if (!proleptic && !calendar.empty() && calendar != "standard" && calendar != "gregorian")
      refuse_calendar(variable, '"' + calendar + '"', step);
    const auto origin = origin_of("seconds" + units.substr(since), proleptic);
    if (!origin) refuse_time_units(variable, units, "whose date cannot be read");
    times.origin = *origin;
  }
  const NumberType type = variable.type();
  for (double& time : times.values) {
    const int bits = type.integer ? 53 : std::min(type.precision, 53);
    const double rounding = time == std::floor(time) && *seconds >= 1 ? 0 : std::ldexp(std::abs(time * *seconds), 1 - bits);
    time = times.origin + roundest(time * *seconds, rounding);
    if (times.kind != Times::Kind::dates) continue;
    if (time < earliest_date || time > latest_date)
      refuse_time_units(variable, units, "which puts it outside the years 0 to 9999");
    if (!proleptic && time < first_gregorian_date)
      refuse_calendar(variable, "\"standard\", which is Julian before 1582-10-15", step);
  }
  return times;
}

}  // namespace windward
