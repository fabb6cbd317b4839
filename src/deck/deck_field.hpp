#pragma once

#include <array>
#include <memory>
#include <optional>

#include "deck/field_spec.hpp"
#include "problem/source.hpp"

namespace windward {

class GridArray;

/// A deck's field on a grid, given box by box. Call it from the main thread; it uses all the rank's
/// cores.
class DeckField {
 public:
  /// Along an axis marked in `on_faces`, index i is the face below cell i, and there is one more
  /// index. An array may then hold faces, or cells: a face takes the mean of its two cells, where
  /// `periodic` says which those are at the edges. Throws an InputError if an array does not fit.
  DeckField(FieldSpec spec, const Grid& grid, const std::array<bool, 3>& on_faces = {},
            const std::array<bool, 3>& periodic = {});

  /// A box within the field's range. Throws an InputError that names any value that is not finite.
  [[nodiscard]] Patch sample(const Box& box, double time = 0) const;

 private:
  [[nodiscard]] Patch evaluate(const Formula& formula, const Box& box,
                               const std::array<bool, 3>& on_faces, double time) const;
  /// From the array, scaled where its values are stored.
  [[nodiscard]] Patch read(const Box& box) const;
  [[nodiscard]] Patch mean_of_cells(const Box& faces, int axis) const;

  FieldSpec spec_;
  Grid grid_;
  std::array<bool, 3> on_faces_;
  std::array<bool, 3> periodic_;
  std::shared_ptr<const GridArray> array_;
  /// The axis along which the array holds cells, where faces are wanted.
  std::optional<int> averaged_axis_;
};

/// A field's array, or null if it is not one. An error says where the deck names it.
std::shared_ptr<const GridArray> open_on_grid(const FieldSpec& field,
                                              std::optional<int> dimensions);

}  // namespace windward
