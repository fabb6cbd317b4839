#pragma once

// How the sweeps of one step in varying flow add up; docs/schemes.md has the equations.

#include <array>

#include "backend/limiters.hpp"

namespace windward {

/// The Courant numbers at the two ends of a cell, along each moving axis.
template <class Real, std::size_t Axes>
using CellFaces = std::array<Sides<Real>, Axes>;

template <class Real>
WINDWARD_CELL Real divergence(Sides<Real> c) {
  return c.above - c.below;
}

/// What goes in and what comes out, together.
template <class Real>
WINDWARD_CELL Real traffic(Sides<Real> c) {
  return abs(c.below) + abs(c.above);
}

template <class Real, std::size_t Axes>
WINDWARD_CELL Real divergence(const CellFaces<Real, Axes>& c) {
  Real sum = divergence(c[0]);
  if constexpr (Axes >= 2) sum = sum + divergence(c[1]);
  if constexpr (Axes == 3) sum = sum + divergence(c[2]);
  return sum;
}

/// The volume that a cell starts a step with: half of the step's expansion more than its own, and
/// no less than will flow out of it.
template <class Real, std::size_t Axes>
WINDWARD_CELL Real first_volume(const CellFaces<Real, Axes>& c) {
  Real sum = traffic(c[0]);
  if constexpr (Axes >= 2) sum = sum + traffic(c[1]);
  if constexpr (Axes == 3) sum = sum + traffic(c[2]);
  return 0.5 * (divergence(c) + larger(sum, Real(2.0)));
}

/// An upwind step of a mixing ratio, from the `m` that would be a density's.
template <class Real, std::size_t Axes>
WINDWARD_CELL Real upwind_ratio(Real q, Real m, const CellFaces<Real, Axes>& c) {
  return fma(q, divergence(c), m);
}

/// A cell on its way through the sweeps of a limited scheme.
template <Scheme S, class Real>
struct SweptCell {
  /// At the start of the step.
  Real q;
  /// Less the fluxes so far.
  Real m;
  /// The divergence so far; or in a scheme that carries it, the volume.
  Real d;
  /// What the next sweep takes its fluxes from.
  Real s;

  /// `lead` is the share of the cell's divergence that a density's first sweep already sees.
  template <std::size_t Axes>
  WINDWARD_CELL static SweptCell start(Real q, const CellFaces<Real, Axes>& c, Form form,
                                       double lead) {
    if constexpr (carries_volume(S)) {
      const Real volume = first_volume(c);
      if (form == Form::ratio) return {q, q * volume, volume, q};
      return {q, q, volume, q * (2.0 - volume)};
    }
    if (form == Form::ratio) return {q, q, 0.0, q};
    const Real d = lead * divergence(c);
    return {q, q, d, fma(q, d, q)};
  }

  /// The volume that the next sweep, which is through `c`, leaves in the cell.
  [[nodiscard]] WINDWARD_CELL Real room(Sides<Real> c) const {
    return fma(-0.5, traffic(c) + divergence(c), d);
  }

  /// A sweep is `spread(c).drained(flux)`.
  [[nodiscard]] WINDWARD_CELL SweptCell spread(Sides<Real> c) const {
    return {q, m, carries_volume(S) ? d - divergence(c) : d + divergence(c), s};
  }

  [[nodiscard]] WINDWARD_CELL SweptCell drained(Sides<Real> flux) const {
    const Real left = m - (flux.above - flux.below);
    if constexpr (!carries_volume(S)) return {q, left, d, left + q * d};
    return {q, left, d, choose(d > least_volume, left * moderate_quotient(Real(1.0), d), 0.0)};
  }

  /// After the last sweep.
  [[nodiscard]] WINDWARD_CELL Real result(Form form) const {
    if (form == Form::density) return m;
    return carries_volume(S) ? s : fma(0.5 * d, s - q, s);
  }
};

}  // namespace windward
