#include "files/grid_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/text.hpp"

namespace windward {
namespace {

std::string direction_counted(const FileArray& array) {
  for (const char* attribute : {"standard_name", "long_name"}) {
    const std::string name = lower_case(array.text(attribute));
    if (name.find("upward") != std::string::npos) return "up";
    if (name.find("downward") != std::string::npos) return "down";
  }
  return lower_case(array.text("positive"));
}

/// MATLAB stores an array with its dimensions reversed, and its users have both A(y, x) and A(x,
/// y).
void refuse_unknown_order(const FileArray& array, const Arrangement& arrangement) {
  const int count = arrangement.axes.count;
  if (count < 2 || arrangement.shape[0] != arrangement.shape[1]) return;
  if (array.text("MATLAB_class").empty()) return;
  throw InputError(fmt::format(
      R"({0} is from MATLAB, and its shape does not tell x from y; give axes = [{1}"x", "y"] if )"
      R"(MATLAB has it as A(y, x), as meshgrid does, or axes = [{1}"y", "x"] for A(x, y))",
      array.description(), count == 3 ? R"("z", )" : ""));
}

}  // namespace

std::string Arrangement::as_stored(const Index3& other) const {
  std::vector<Index> lengths;
  for (const auto& axis : axes.of) {
    if (axis) lengths.push_back(other[*axis]);
  }
  return fmt::format("({})", fmt::join(lengths, ", "));
}

ArrayOutline::ArrayOutline(const FileArray& array, const ArraySpec& spec,
                           std::optional<int> dimensions, bool on_sphere)
    : description(array.description()),
      arrangement{find_axes(array, dimensions, spec.axes)},
      units(spec.units.value_or(array.text("units"))),
      positive(direction_counted(array)) {
  int found = 0;
  for (int i = static_cast<int>(array.dimensions().size()); i-- > 0;) {
    const auto axis = arrangement.axes.of[i];
    if (!axis) continue;
    names[*axis] = array.dimensions()[i].name;
    const auto& along = coordinates[*axis] = read_coordinates(array, i, *axis, on_sphere);
    arrangement.shape[*axis] = array.dimensions()[i].length;
    arrangement.orientation.axis[found++] = *axis;
    arrangement.orientation.mirrored[*axis] = along && along->descending;
  }
  if (std::ranges::any_of(coordinates, [](const auto& along) { return along && along->widened; })) {
    for (int i = 0; i < std::ssize(array.dimensions()); ++i) {
      if (const auto axis = arrangement.axes.of[i])
        coordinates[*axis] = read_coordinates(array, i, *axis, on_sphere, true);
    }
  }
  if (arrangement.axes.time) time_name = array.dimensions()[*arrangement.axes.time].name;
  if (spec.axes.empty()) refuse_unknown_order(array, arrangement);
  for (const auto& [name, variable] : array.auxiliaries()) {
    const auto spans = [&](int axis) {
      return std::ranges::count(variable.dimensions(), names[axis], &Dimension::name) > 0;
    };
    if (spans(0) && spans(1)) curvilinear.push_back(name);
  }
}

hdf5::Slab GridArray::slab_of(const Box& box) const {
  hdf5::Slab slab;
  for (const auto& axis : arrangement_.axes.of) {
    const bool flipped = axis && arrangement_.orientation.mirrored[*axis];
    slab.start.push_back(flipped ? arrangement_.shape[*axis] - box.hi[*axis]
                         : axis  ? box.lo[*axis]
                                 : 0);
    slab.count.push_back(axis ? box.extent(*axis) : 1);
  }
  return slab;
}

Patch GridArray::read(const Box& box, bool& gaps) const {
  Patch stored = Patch::unfilled(box);
  if (array_.read_with_gaps(slab_of(box), stored.values.data()) > 0) gaps = true;
  if (factor_ != 1) stored.transform([&](double value) { return value * factor_; });
  const Orientation& orientation = arrangement_.orientation;
  const Orientation plain;
  if (orientation.axis == plain.axis && orientation.mirrored == plain.mirrored) return stored;

  Patch patch = Patch::unfilled(box);
  copy_block_on_cores(patch.values.data(), stored.values.data(),
                      plan_copy(Layout(box, orientation), box, Layout(box), box));
  return patch;
}

void GridArray::refuse_missing(const Index3& point) const {
  array_.refuse_missing(slab_of(Box::around(point)));
}

}  // namespace windward
