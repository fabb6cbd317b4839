#pragma once

#include <array>
#include <vector>

#include "core/grid.hpp"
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

  /// Gives the rows along y their areas. `courant[1]` is then in cells of area 1.
  void lay_on(const Grid& sphere);
  /// For the steps to come: so far from one set of Courant numbers to another.
  void blend_flow(const std::array<Patch, 3>& earlier, const std::array<Patch, 3>& later,
                  double weight);
  /// What each of the steps to come adds.
  void set_gain(const Patch& gain) { gain_ = padded(gain); }

  /// Takes the run's step of that number, with the whole flow multiplied by `factor`.
  void step(Index number, double factor);
  [[nodiscard]] Patch field() const;

  /// The most memory that the reference needs for a whole domain.
  static double bytes_for(const Numerics& numerics);

 private:
  using Array = Patch::Values;

  [[nodiscard]] Array padded(const Patch& patch) const;
  /// Of the cell at a position, as far as the flow along an axis must know.
  [[nodiscard]] double area(int axis, Index i) const;
  void fill_ghosts(Array& values, int axis) const;
  void step_uniform_upwind();
  void sweep_uniform_limited(int axis);
  void step_general(bool reversed, double factor);
  void measure_flow(double factor);
  void start_sweeps();
  void sweep(int axis, double factor);
  void find_fluxes(int axis, double factor);
  void finish_ratio();
  void decay_and_gain();

  /// Calls `row(first, end)` with the array positions of each row of a box.
  template <class Row>
  void for_each_row(const Box& box, Row row) const;
  /// Calls `visit(i)` with the array position of each cell.
  template <class Visit>
  void for_all(Visit visit) const;
  /// Calls `visit(i, below, above)`, with the values that `faces` has at the cell's two ends along
  /// an axis, times a factor and over the cell's area.
  template <class Visit>
  void for_all_ends(const Array& faces, int axis, double factor, Visit visit) const;

  Numerics numerics_;
  Box cells_;
  /// The cells, and three layers of ghosts at each end of every moving axis.
  Box padded_;
  Index3 stride_;
  std::array<Array, 3> courant_;
  std::vector<int> axes_;
  Array q_, next_, gain_;
  /// By row of `padded_`, on a sphere.
  std::vector<double> areas_;
  /// Varying flow, in the terms of docs/schemes.md; `next_` is m. `d_` is D, or else the volume.
  Array flux_, s_, d_, room_;
  /// Each cell's whole divergence in this step, and its volume at the start.
  Array divergence_, first_volume_;
};

}  // namespace windward::reference
