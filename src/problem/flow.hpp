#pragma once

#include <array>
#include <optional>

#include "comm/communicator.hpp"
#include "problem/land.hpp"

namespace windward {

/// The fastest that any cell empties, in cells per unit time: the sum over its outgoing faces.
struct Outflow {
  double rate = 0;
  Index3 cell{};
};

/// What a look at every face of the flow finds.
struct FlowSurvey {
  Outflow forward;
  /// With the flow reversed, as by a negative factor.
  Outflow backward;
  /// Likewise, the fastest that any cell fills, of those that give out next to nothing.
  Outflow trap;
  /// The largest change that the boundaries along x and y make to a stream function's flow.
  std::array<double, 2> clash{};
  /// Of a uniform flow: its speed along each axis, never negative.
  std::array<double, 3> uniform_rates{};

  /// With that of other faces, or of another level.
  void merge(const FlowSurvey& other);
};

/// A rank's part of the domain, for work that goes through it before there are tiles.
Box share_of_rank(const Numerics& numerics, int dimensions, const Communicator& ranks);

/// The velocity on the faces of the grid, in cells per unit time. Along y on a sphere, those are
/// cells of area 1; see Grid::area.
class FaceFlow {
 public:
  FaceFlow(const Flow& flow, const Grid& grid, const Numerics& numerics, Land land);

  /// On the face below each cell of any box: repeated along periodic axes, and zero at walls, at
  /// poles, at coasts and beyond the other edges.
  [[nodiscard]] Patch rates(int axis, const Box& faces) const;

  /// Collective.
  [[nodiscard]] FlowSurvey survey(const Communicator& ranks, const Watch& watch) const;

 private:
  /// As they are given, whatever the boundaries.
  [[nodiscard]] Patch given_rates(int axis, const Box& faces) const;
  /// Turns them from those of flat cells at the equator into those of the sphere's.
  void apply_metric(int axis, Patch& rates) const;
  /// With the boundaries, but not yet the land.
  [[nodiscard]] Patch bounded_rates(int axis, const Box& faces) const;
  void survey_slab(const Box& slab, FlowSurvey& found) const;
  /// The largest change that the boundary along an axis makes to the flow through its edges.
  [[nodiscard]] double clash_with_edges(int axis, const Box& slab) const;

  Grid grid_;
  Numerics numerics_;
  Land land_;
  std::array<double, 3> uniform_rates_{};
  std::array<Source, 3> components_;
  Source streamfunction_;
};

}  // namespace windward
