#pragma once

#include "deck/field_spec.hpp"
#include "files/resample.hpp"
#include "files/series.hpp"
#include "problem/source.hpp"

namespace windward {

/// Whether an array is placed along an axis by its coordinates, rather than by its indices.
bool is_interpolated(const FieldSpec& field, const ArrayOutline& outline, int axis, bool on_sphere);
/// Throws an InputError if the array has only two-dimensional coordinates along an axis.
void refuse_curvilinear(const ArrayOutline& outline, int axis);
/// The same, and if its coordinates are in anything but degrees.
void require_degrees(const ArrayOutline& outline, int axis);

/// A deck's array, where the grid needs its values. Any thread may use it.
class ArrayField {
 public:
  struct Reading {
    /// For a velocity: its axis, on whose faces it is needed, and where it is stored along that.
    std::optional<int> axis;
    Stagger stagger = Stagger::centres;
    /// To the units that the run needs.
    double factor = 1;
    /// For a mask, which has no values between its own.
    bool nearest = false;
  };

  /// Throws an InputError if the array does not fit the grid.
  ArrayField(FieldSpec spec, const Grid& grid, const Reading& reading);

  [[nodiscard]] const Series& series() const { return *series_; }
  [[nodiscard]] Stagger stagger() const { return reading_.stagger; }
  [[nodiscard]] GridArray open(std::size_t level) const;

  /// Throws an InputError that names any value that is missing or not finite.
  [[nodiscard]] Patch sample(const GridArray& level, const Box& box) const;
  /// Zero in the cells that have no value nearest to them.
  [[nodiscard]] Patch presence(const GridArray& level, const Box& cells) const;
  /// Whether the two have their values in the same places.
  [[nodiscard]] bool lies_like(const ArrayField& other) const;

 private:
  [[nodiscard]] AxisMaps place(const OnFaces& on_faces) const;
  [[nodiscard]] Index count_along(int axis) const;
  void check_fit() const;
  /// `shift` takes the patch's indices to the grid's.
  void apply_scale(Patch& patch, const OnFaces& on_faces, const Index3& shift) const;

  FieldSpec spec_;
  Grid grid_;
  Reading reading_;
  OnFaces on_faces_{};
  std::shared_ptr<const Series> series_;
  std::array<bool, 3> interpolated_{};
  AxisMaps maps_;
  AxisMaps nearest_to_cells_;
};

}  // namespace windward
