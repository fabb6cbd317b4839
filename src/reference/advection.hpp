#pragma once

#include <array>
#include <vector>

#include "core/numerics.hpp"
#include "core/patch.hpp"

namespace windward::reference {

/// The serial truth: one thread, one step at a time, over one whole domain. It shares no stepping
/// code with the back ends, which must match it bit for bit.
class Advection {
 public:
  /// `courant[axis]` holds the Courant number of the face below each cell of `initial`, and one
  /// more layer along `axis`. It is unused for uniform flow and for still axes.
  Advection(const Numerics& numerics, const Patch& initial, const std::array<Patch, 3>& courant);

  /// Takes one step, with the whole flow multiplied by `factor`.
  void step(double factor);
  [[nodiscard]] Patch field() const;

  /// The most memory that the reference needs for a whole domain.
  static double bytes_for(const Numerics& numerics);

 private:
  using Array = Patch::Values;

  void fill_ghosts(Array& values, int axis) const;
  void step_uniform_upwind();
  void sweep_uniform_limited(int axis);
  void step_general(double factor);
  void find_fluxes(const Array& s, int axis, double factor);

  /// Calls `row(first, end)` with the array positions of each row of a box.
  template <class Row>
  void for_each_row(const Box& box, Row row) const;

  Numerics numerics_;
  Box cells_;
  /// The cells, and two layers of ghosts at each end of every moving axis.
  Box padded_;
  Index3 stride_;
  std::array<Array, 3> courant_;
  Array q_, next_, flux_, swept_, divergence_;
};

}  // namespace windward::reference
