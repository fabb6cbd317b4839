#include "files/grid_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace windward {
namespace {

using AxisOf = std::vector<std::optional<int>>;

std::optional<int> axis_named(const std::string& dimension) {
  const std::string name = lower_case(dimension);
  if (name == "x" || name == "lon" || name == "longitude") return 0;
  if (name == "y" || name == "lat" || name == "latitude") return 1;
  return name == "z" ? std::optional(2) : std::nullopt;
}

bool is_time(const Dimension& dimension) {
  return lower_case(dimension.name).find("time") != std::string::npos;
}

/// As many as the names imply; without names, those that are longer than one.
int count_axes(const std::vector<Dimension>& dimensions) {
  int named = 0;
  int longer = 0;
  for (const Dimension& dimension : dimensions) {
    if (dimension.length == 1 || is_time(dimension)) continue;
    named = std::max(named, axis_named(dimension.name).value_or(-1) + 1);
    ++longer;
  }
  return std::clamp(named > 0 ? named : longer, 1, 3);
}

/// Names come first, unless the deck gives `axes`. The axes that are left go to the other
/// dimensions in order, passing over time and any that are spare.
AxisOf assign_axes(const std::vector<Dimension>& dimensions, int grid_axes,
                   const std::vector<int>& given) {
  std::vector<int> left = given;
  for (int axis = grid_axes - 1; given.empty() && axis >= 0; --axis) left.push_back(axis);

  AxisOf axis_of(dimensions.size());
  std::vector<std::size_t> unnamed;
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    const auto axis = given.empty() ? axis_named(dimensions[i].name) : std::nullopt;
    if (axis && std::erase(left, *axis) > 0) axis_of[i] = axis;
    if (!axis && !is_time(dimensions[i])) unnamed.push_back(i);
  }
  while (unnamed.size() > left.size()) {
    const auto single =
        std::ranges::find_if(unnamed, [&](std::size_t i) { return dimensions[i].length == 1; });
    unnamed.erase(single == unnamed.end() ? unnamed.begin() : single);
  }
  for (std::size_t i = 0; i < unnamed.size(); ++i)
    axis_of[unnamed[i]] = left[left.size() - unnamed.size() + i];
  return axis_of;
}

/// A float32 coordinate of 0.1 means 0.1, so that the grid does not depend on how it was saved.
double as_meant(double value, const NumberType& type) {
  if (type.integer || type.precision > 24) return value;
  return std::stod(fmt::format("{}", static_cast<float>(value)));
}

}  // namespace

GridArray::GridArray(const ArraySpec& spec, std::optional<int> dimensions) : array_(spec, true) {
  const std::vector<Dimension>& stored = array_.dimensions();
  dimensions_ = dimensions.value_or(spec.axes.empty() ? count_axes(stored)
                                                      : static_cast<int>(spec.axes.size()));
  if (!spec.axes.empty() &&
      (std::ssize(spec.axes) != dimensions_ || std::ranges::max(spec.axes) >= dimensions_)) {
    throw InputError(fmt::format("axes must name each axis of the {}D grid once", dimensions_));
  }
  axis_of_ = assign_axes(stored, dimensions_, spec.axes);

  int found = 0;
  std::vector<std::string> unselected;
  for (int i = static_cast<int>(stored.size()) - 1; i >= 0; --i) {
    if (const auto axis = axis_of_[i]) {
      orientation_.axis[found++] = *axis;
      shape_[*axis] = stored[i].length;
    } else if (stored[i].length != 1) {
      unselected.insert(unselected.begin(), stored[i].name + " = 0");
    }
  }
  if (found < dimensions_) {
    throw InputError(
        fmt::format("{} is not {}D, as the grid is", array_.description(), dimensions_));
  }
  if (!unselected.empty()) {
    throw InputError(
        fmt::format("{} has more dimensions than the {}D grid; choose an index along the others, "
                    "as in select = {{ {} }}",
                    array_.description(), dimensions_, fmt::join(unselected, ", ")));
  }
  for (int i = 0; i < std::ssize(stored); ++i) {
    if (const auto axis = axis_of_[i]) read_coordinates(i, *axis);
  }
}

void GridArray::read_coordinates(int dimension, int axis) {
  const auto variable = array_.coordinates(dimension);
  const auto& [name, count] = array_.dimensions()[dimension];
  if (!variable || count < 2) return;
  std::vector<double> values(count);
  variable->read({{0}, {values.size()}}, values.data());

  orientation_.mirrored[axis] = values.back() < values.front();
  const NumberType type = variable->type();
  const double first = as_meant(std::min(values.front(), values.back()), type);
  const double last = as_meant(std::max(values.front(), values.back()), type);
  const double spacing = (last - first) / static_cast<double>(count - 1);
  const double rounding =
      type.integer ? 0 : std::ldexp(std::max(std::abs(first), std::abs(last)), 2 - type.precision);
  const double tolerance = 1e-3 * spacing + rounding;

  for (Index i = 0; i < count; ++i) {
    const double even =
        first + static_cast<double>(orientation_.mirrored[axis] ? count - 1 - i : i) * spacing;
    if (spacing > 0 && std::abs(values[i] - even) <= tolerance) continue;
    throw InputError(
        fmt::format("{} is not evenly spaced along {}: {}[{}] is {:g}, where even steps give {:g}; "
                    "interpolate it onto an even grid first",
                    array_.description(), name, name, i, values[i], even));
  }
  const std::string units = lower_case(variable->units());
  const std::string start = lower_case(name).substr(0, 3);
  coordinates_[axis] = {
      first, spacing, count, tolerance,
      units.starts_with("deg") || (units.empty() && (start == "lat" || start == "lon"))};
}

std::string GridArray::as_stored(const Index3& shape) const {
  std::vector<Index> lengths;
  for (const auto& axis : axis_of_) {
    if (axis) lengths.push_back(shape[*axis]);
  }
  return fmt::format("({})", fmt::join(lengths, ", "));
}

Patch GridArray::read(const Box& box) const {
  hdf5::Slab slab;
  for (const auto& axis : axis_of_) {
    const bool flipped = axis && orientation_.mirrored[*axis];
    slab.start.push_back(flipped ? shape_[*axis] - box.hi[*axis] : axis ? box.lo[*axis] : 0);
    slab.count.push_back(axis ? box.extent(*axis) : 1);
  }
  std::vector<double> stored(box.volume());
  array_.read(slab, stored.data());

  Patch patch(box);
  copy_block(patch.values.data(), stored.data(),
             plan_copy(Layout(box, orientation_), box, Layout(box), box));
  return patch;
}

}  // namespace windward
