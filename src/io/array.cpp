#include "io/array.hpp"

#include <fmt/format.h>

#include "core/error.hpp"

namespace windward {

GridArray::GridArray(const ArraySpec& spec, int dimensions)
    : name_(spec.path.string() + ":" + spec.dataset),
      file_(hdf5::File::open(spec.path)),
      dataset_(file_.dataset(spec.dataset)) {
  const H5T_class_t kind = H5Tget_class(*dataset_.type());
  if (kind != H5T_INTEGER && kind != H5T_FLOAT) throw InputError(name_ + " does not hold numbers");

  std::vector<int> axes = spec.axes;
  for (int axis = dimensions - 1; spec.axes.empty() && axis >= 0; --axis) axes.push_back(axis);
  if (std::ssize(axes) != dimensions || std::ranges::max(axes) >= dimensions) {
    throw InputError(fmt::format("axes must name each axis of the {}D grid once", dimensions));
  }
  for (int i = 0; i < dimensions; ++i) orientation_.axis[i] = axes[dimensions - 1 - i];

  const hdf5::Shape stored = dataset_.shape();
  Index spare = std::ssize(stored) - dimensions;
  auto next = axes.begin();
  for (const hsize_t length : stored) {
    if (length == 1 && spare > 0) {
      axis_of_.emplace_back();
      --spare;
    } else if (next != axes.end()) {
      shape_[*next] = static_cast<Index>(length);
      axis_of_.emplace_back(*next++);
    }
  }
  if (spare != 0)
    throw InputError(fmt::format("{} is not {}D, as the grid is", description(), dimensions));
}

std::string GridArray::description() const {
  return fmt::format("{}, of shape ({}),", name_, fmt::join(dataset_.shape(), ", "));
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
    slab.start.push_back(axis ? box.lo[*axis] : 0);
    slab.count.push_back(axis ? box.extent(*axis) : 1);
  }
  std::vector<double> stored(box.volume());
  dataset_.read(slab, H5T_NATIVE_DOUBLE, stored.data());
  Patch patch(box);
  copy_block(patch.values.data(), stored.data(),
             plan_copy(Layout(box, orientation_), box, Layout(box), box));
  return patch;
}

}  // namespace windward
