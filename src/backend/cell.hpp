#pragma once

// The simplest arithmetic of one cell, shared by every CPU and GPU kernel.

#include <array>

#include "backend/real.hpp"

namespace windward {

/// Uniform upwind: the share of a cell that stays, and the share that moves along each axis.
template <class Real>
struct Weights {
  Real stays;
  std::array<Real, 3> moves;
};

/// What a cell passes to its neighbour along the last moving axis. Kernels that stream along that
/// axis keep this, rather than the cell.
template <int Axes, class Real>
WINDWARD_CELL Real handed_on(const Weights<Real>& w, Real q) {
  return w.moves[Axes - 1] * q;
}

/// The uniform upwind update. `behind` holds the upwind neighbours along all moving axes but the
/// last, and `handed` is what the neighbour along that one handed on.
template <int Axes, class Real>
WINDWARD_CELL Real upwind_cell(const Weights<Real>& w, Real q,
                               const std::array<Real, Axes - 1>& behind, Real handed) {
  if constexpr (Axes == 3) handed = fma(w.moves[1], behind[1], handed);
  if constexpr (Axes >= 2) handed = fma(w.moves[0], behind[0], handed);
  return fma(w.stays, q, handed);
}

/// The donor-cell flux through a face with Courant number c.
template <class Real>
WINDWARD_CELL Real upwind_flux(Real c, Real below, Real above) {
  return c * choose(sign_of(c) < 0, above, below);
}

/// Flux form: a cell loses what leaves through its upper face, less what enters through its lower.
template <class Real>
WINDWARD_CELL Real drained_cell(Real m, Real flux_below, Real flux_above) {
  return m - (flux_above - flux_below);
}

/// A changing flow, at `weight` of the way from one level to the next.
WINDWARD_CELL double blended(double earlier, double later, double weight) {
  return fma(weight, later - earlier, earlier);
}

}  // namespace windward
