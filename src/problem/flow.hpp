#pragma once

#include <array>
#include <optional>

#include "comm/communicator.hpp"
#include "core/numerics.hpp"
#include "problem/source.hpp"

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
  /// Likewise, the fastest that any cell takes in more than it gives out.
  Outflow convergence;
  /// The largest change that the boundaries along x and y make to a stream function's flow.
  std::array<double, 2> clash{};
};

/// The velocity on the faces of the grid, in cells per unit time.
class FaceFlow {
 public:
  FaceFlow(const Flow& flow, const Grid& grid, const Numerics& numerics);

  /// Of a uniform flow: its speed along each axis, never negative.
  [[nodiscard]] const std::array<double, 3>& uniform_rates() const { return uniform_rates_; }

  /// On the face below each cell of any box: repeated along periodic axes, and zero at walls and
  /// beyond the other edges.
  [[nodiscard]] Patch rates(int axis, const Box& faces) const;

  /// Collective.
  [[nodiscard]] FlowSurvey survey(const Communicator& ranks) const;

 private:
  /// As they are given, whatever the boundaries.
  [[nodiscard]] Patch given_rates(int axis, const Box& faces) const;
  void survey_slab(const Box& slab, FlowSurvey& found) const;
  /// The largest change that the boundary along an axis makes to the flow through its edges.
  [[nodiscard]] double clash_with_edges(int axis, const Box& slab) const;

  Grid grid_;
  Numerics numerics_;
  std::array<double, 3> uniform_rates_{};
  std::array<Source, 3> components_;
  Source streamfunction_;
};

}  // namespace windward
