#include "plot/labels.hpp"

#include <fmt/format.h>

#include <cmath>
#include <ctime>

#include "files/dates.hpp"

namespace windward {

std::string degrees_text(double degrees, Measure measure, std::optional<int> decimals) {
  const bool longitude = measure == Measure::longitude;
  const double scale = std::pow(10, decimals.value_or(4));
  const double shown =
      std::round((longitude ? std::remainder(degrees, 360.0) : degrees) * scale) / scale;
  const double size = std::abs(shown);
  if (size == 0 || size == 180) return fmt::format("{:g}°", size);
  const char side = (longitude ? "EW" : "NS")[shown < 0 ? 1 : 0];
  return decimals ? fmt::format("{:.{}f}°{}", size, *decimals, side)
                  : fmt::format("{}°{}", size, side);
}

std::optional<double> read_date(const std::string& text) {
  for (const char* form : {"%F", "%F %R", "%FT%R", "%F %T", "%FT%T"}) {
    std::tm parts{};
    const char* rest = strptime(text.c_str(), form, &parts);
    if (rest == nullptr || (*rest != '\0' && rest != std::string_view("Z"))) continue;
    // timegm moves a day such as 30 February into the next month.
    const int month = parts.tm_mon;
    const std::time_t date = timegm(&parts);
    if (parts.tm_mon == month) return static_cast<double>(date);
  }
  return {};
}

std::string date_label(double date) {
  std::string text = date_text(std::round(date));
  if (text.ends_with(":00")) text.resize(text.size() - 3);
  return text + " UTC";
}

std::string duration_label(double seconds) {
  if (std::abs(seconds) >= 86400) return fmt::format("{:g} d", seconds / 86400);
  if (std::abs(seconds) >= 3600) return fmt::format("{:g} h", seconds / 3600);
  return fmt::format("{:g} s", seconds);
}

}  // namespace windward
