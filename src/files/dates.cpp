#include "files/dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace windward {

double date_of(int year, int month, int day) {
  const std::chrono::sys_seconds date = std::chrono::sys_days(std::chrono::year(year) / month / day);
  return static_cast<double>(date.time_since_epoch().count());
}

std::string date_text(double date) {
  namespace chrono = std::chrono;
  const chrono::sys_time<chrono::microseconds> time(
      chrono::microseconds(std::llround(std::clamp(date, earliest_date, latest_date) * 1e6)));
  const chrono::sys_days midnight = chrono::floor<chrono::days>(time);
  const chrono::year_month_day day(midnight);
  const chrono::hh_mm_ss clock(time - midnight);
  const auto fraction = clock.subseconds().count();
  return fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}{}", static_cast<int>(day.year()),
                     static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     fraction == 0 ? "" : fmt::format(".{:06}", fraction));
}

}  // namespace windward
