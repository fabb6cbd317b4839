#pragma once

#include "core/patch.hpp"
#include "files/axes.hpp"
#include "files/coordinates.hpp"

namespace windward {

/// How an array's dimensions lie along the grid's axes.
struct Arrangement {
  Axes axes;
  Orientation orientation;
  /// In x, y, z order.
  Index3 shape{1, 1, 1};

  /// A shape in x, y, z order, written as the file would have to store it.
  [[nodiscard]] std::string as_stored(const Index3& other) const;
};

/// What a file says of an array, besides its values.
struct ArrayOutline {
  /// Without `dimensions`, the array itself says how many axes the grid has.
  ArrayOutline(const FileArray& array, const ArraySpec& spec, std::optional<int> dimensions,
               bool on_sphere);

  std::string description;
  Arrangement arrangement;
  /// Along each axis: the dimension's name, and its coordinates if it has two or more.
  std::array<std::string, 3> names;
  std::array<std::optional<Coordinates>, 3> coordinates;
  /// Of the dimension that is time, if there is one.
  std::string time_name;
  /// The variables that give positions over two dimensions, as on a curvilinear grid.
  std::vector<std::string> curvilinear;
  /// The deck's, or else the file's.
  std::string units;
  /// Which way a vertical velocity counts: "up", "down", or nothing.
  std::string positive;
};

/// An array at one time, seen along the grid's axes, each ascending.
class GridArray {
 public:
  /// Values are multiplied by the factor.
  GridArray(FileArray array, Arrangement arrangement, double factor)
      : array_(std::move(array)), arrangement_(std::move(arrangement)), factor_(factor) {}

  /// Missing values are NaN, and `gaps` is set if there are any.
  [[nodiscard]] Patch read(const Box& box, bool& gaps) const;
  [[noreturn]] void refuse_missing(const Index3& point) const;

 private:
  [[nodiscard]] hdf5::Slab slab_of(const Box& box) const;

  FileArray array_;
  Arrangement arrangement_;
  double factor_;
};

}  // namespace windward
