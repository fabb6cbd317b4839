#pragma once

#include <string>
#include <vector>

#include "core/patch.hpp"
#include "io/field_spec.hpp"
#include "io/hdf5.hpp"

namespace windward {

/// An array in a file, seen along the grid's axes. Only the part asked for is read.
class GridArray {
 public:
  GridArray(const ArraySpec& spec, int dimensions);

  /// In x, y, z order.
  [[nodiscard]] const Index3& shape() const { return shape_; }
  /// "winds.h5:u, of shape (73, 144)", in the file's order.
  [[nodiscard]] std::string description() const;
  /// A shape in x, y, z order, written as this file would have to store it.
  [[nodiscard]] std::string as_stored(const Index3& shape) const;

  [[nodiscard]] Patch read(const Box& box) const;

 private:
  std::string name_;
  hdf5::File file_;
  hdf5::Dataset dataset_;
  /// The grid axis of each of the dataset's dimensions, or none for one of length 1.
  std::vector<std::optional<int>> axis_of_;
  Orientation orientation_;
  Index3 shape_{1, 1, 1};
};

}  // namespace windward
