#include "files/coordinates.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "files/axes.hpp"
#include "files/dates.hpp"
#include "files/times.hpp"

namespace windward {
namespace {

/// A float32 coordinate of 0.1 means 0.1, so that the grid does not depend on how it was saved.
void restore_decimals(std::span<double> values) {
  on_cores(std::ssize(values), 1 << 14, [&](Index first, Index end) {
    for (double& value : values.subspan(first, end - first))
      value = std::strtod(fmt::format("{}", static_cast<float>(value)).c_str(), nullptr);
  });
}

/// Undoes a jump such as 355, 0. The smallest longitude keeps its value, unless they pass 360.
void unwrap(std::vector<double>& values) {
  if (std::ranges::is_sorted(values) || std::ranges::is_sorted(values, std::greater())) return;
  for (std::size_t i = 1; i < values.size(); ++i)
    values[i] -= 360 * std::round((values[i] - values[i - 1]) / 360);
  const auto [least, most] = std::ranges::minmax(values);
  const double shift = most > 360 && least > 0 ? -360 : least < -180 ? 360 : 0;
  for (double& value : values) value += shift;
}

/// Sets the tolerance, and says whether the values keep to it.
void measure(Coordinates& c, const NumberType& type) {
  const double largest = std::max(std::abs(c.first()), std::abs(c.last()));
  const double spacing = c.spacing();
  c.tolerance = 1e-3 * spacing + (type.integer ? 0 : std::ldexp(largest, 2 - type.precision));
  c.noise = 0;
  c.uneven.reset();
  for (Index i = 0; i < c.count() && !c.uneven; ++i) {
    const double even = c.first() + static_cast<double>(i) * spacing;
    c.noise = std::max(c.noise, std::abs(c.values[i] - even));
    if (c.noise <= c.tolerance) continue;
    c.noise = 0;
    c.uneven = fmt::format("{}[{}] is {:g}, where even steps give {:g}", c.name,
                           c.descending ? c.count() - 1 - i : i, c.values[i], even);
  }
}

/// Puts stored values in order.
void arrange(Coordinates& c, std::vector<double> values, const NumberType& type) {
  if (!type.integer && type.precision <= 24) restore_decimals(values);
  if (c.longitude) unwrap(values);
  c.descending = values.back() < values.front();
  if (c.descending) std::ranges::reverse(values);
  c.values = std::move(values);
  measure(c, type);
  while (c.longitude && c.count() > 2 && c.last() >= c.first() + 360 - c.tolerance)
    c.values.pop_back();
}

void learn_meaning(Coordinates& c, const FileArray& variable, int axis, bool on_sphere) {
  const std::string units = lower_case(c.units);
  const std::string standard_name = lower_case(variable.text("standard_name"));
  const std::string start = lower_case(c.name).substr(0, 3);
  const bool named = start == "lat" || start == "lon" || standard_name.ends_with("itude");
  c.in_degrees = units.starts_with("deg") || (units.empty() && axis < 2 && named);
  c.longitude = axis == 0 && (c.in_degrees || (on_sphere && units.empty())) &&
                (on_sphere || named || direction_of(units) == 'e');
  c.rotated = standard_name.starts_with("grid_l");
  c.positive = lower_case(variable.text("positive"));
  if (c.positive.empty() && (standard_name == "depth" || is_pressure(c.units))) c.positive = "down";
}

}  // namespace

bool Coordinates::global() const {
  const double across = first() + 360 - last();
  if (!longitude) return false;
  if (!uneven) return std::abs(across - spacing()) <= 2 * tolerance;
  return across <= 1.5 * std::max(values[1] - first(), last() - values[count() - 2]);
}

std::string Coordinates::text() const {
  return fmt::format("{} from {:g} to {:g}", count_text(count(), "point"), first(), last());
}

std::optional<Coordinates> read_coordinates(const FileArray& array, int dimension, int axis,
                                            bool on_sphere, bool beside_widened) {
  const auto variable = array.coordinates(dimension);
  const auto& [name, count] = array.dimensions()[dimension];
  if (!variable || count < 2) return {};
  Coordinates c{name, variable->text("units")};
  learn_meaning(c, *variable, axis, on_sphere);

  const std::vector<double> stored = variable->read_all();
  const NumberType type = variable->type();
  arrange(c, stored, type);
  // Float32 values keep their rounding when a program widens them.
  const bool widened =
      !type.integer && type.precision > 24 &&
      std::ranges::all_of(stored, [](double v) { return v == static_cast<float>(v); });
  if (widened && (c.uneven || ((on_sphere || beside_widened) && c.noise > 1e-9 * c.spacing()))) {
    arrange(c, stored, {false, 24});
    c.widened = !c.uneven;
  }

  const auto disorder = std::ranges::adjacent_find(c.values, std::greater_equal());
  if (disorder != c.values.end() && (c.uneven || c.spacing() <= 0)) {
    throw InputError(fmt::format(
        "{} is not evenly spaced along {}, nor in order: {:g} stands beside {:g}; sort it first",
        array.description(), name, disorder[0], disorder[1]));
  }
  if (c.positive.empty() && lower_case(name).starts_with("depth") && c.first() >= 0)
    c.positive = "down";
  c.only_count = (c.units.empty() || c.units == "1") && !c.in_degrees && !c.uneven &&
                 !c.descending && c.spacing() == 1 && (c.first() == 0 || c.first() == 1);
  return c;
}

Index index_at(const FileArray& variable, const Position& position,
               const std::optional<std::string>& time_units) {
  std::vector<double> values = variable.read_all();
  if (position.is_date) {
    Times times = read_times(variable, time_units);
    if (times.kind != Times::Kind::dates)
      throw InputError(variable.name() + " has no dates; give a number in `at`, or time_units");
    values = std::move(times.values);
  }
  const NumberType type = variable.type();
  const double tolerance = position.is_date ? 1e-3
                           : type.integer   ? 0
                                            : 0x1p-23 * std::abs(position.value);
  const auto distance = [&](double value) { return std::abs(value - position.value); };
  const auto found = std::ranges::min_element(values, {}, distance);
  const bool whole = found != values.end() && *found == std::floor(*found) &&
                     position.value == std::floor(position.value);
  if (found != values.end() && distance(*found) <= (whole ? 0 : tolerance))
    return found - values.begin();

  const auto text = [&](double value) {
    return position.is_date ? date_text(value) : fmt::format("{:.10g}", value);
  };
  constexpr Index most_listed = 40;
  std::vector<std::string> listed(std::min(std::ssize(values), most_listed));
  std::transform(values.begin(), values.begin() + std::ssize(listed), listed.begin(), text);
  if (values.size() > listed.size()) listed.push_back("and so on; the nearest is " + text(*found));
  const std::string units = position.is_date ? "" : variable.text("units");
  throw InputError(fmt::format("{} has no value {}; {}it has: {}", variable.name(),
                               text(position.value), units.empty() ? "" : "in " + units + ", ",
                               fmt::join(listed, ", ")));
}

}  // namespace windward
