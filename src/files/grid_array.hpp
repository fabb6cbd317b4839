#pragma once

#include "core/patch.hpp"
#include "files/file_array.hpp"

namespace windward {

/// Evenly spaced coordinates along one axis, ascending.
struct Coordinates {
  double first;
  double spacing;
  Index count;
  /// How far a value may be from where these put it, for the rounding of the file's type.
  double tolerance;
  bool in_degrees;
};

/// An array in a file, seen along the grid's axes, each ascending.
class GridArray {
 public:
  /// Without `dimensions`, the array itself says how many axes the grid has.
  GridArray(const ArraySpec& spec, std::optional<int> dimensions);

  [[nodiscard]] int dimensions() const { return dimensions_; }
  /// In x, y, z order.
  [[nodiscard]] const Index3& shape() const { return shape_; }
  /// Along each axis, if the file has them and there are two or more.
  [[nodiscard]] const std::array<std::optional<Coordinates>, 3>& coordinates() const {
    return coordinates_;
  }
  [[nodiscard]] const FileArray& array() const { return array_; }
  /// A shape in x, y, z order, written as this file would have to store it.
  [[nodiscard]] std::string as_stored(const Index3& shape) const;

  [[nodiscard]] Patch read(const Box& box) const;

 private:
  void read_coordinates(int dimension, int axis);

  FileArray array_;
  int dimensions_ = 0;
  /// The grid axis of each of the array's dimensions, or none for one of length 1.
  std::vector<std::optional<int>> axis_of_;
  Orientation orientation_;
  Index3 shape_{1, 1, 1};
  std::array<std::optional<Coordinates>, 3> coordinates_;
};

}  // namespace windward
