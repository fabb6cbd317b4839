#pragma once

// The arithmetic of one cell, shared by every CPU and GPU kernel. Contraction is off, so the fused
// multiply-adds are exactly those written here.

#include <array>
#include <cmath>

#include "core/numerics.hpp"

#ifdef __CUDACC__
#define WINDWARD_CELL __host__ __device__ __forceinline__
#else
#define WINDWARD_CELL [[gnu::always_inline]] inline
#endif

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
  using std::fma;
  if constexpr (Axes == 3) handed = fma(w.moves[1], behind[1], handed);
  if constexpr (Axes >= 2) handed = fma(w.moves[0], behind[0], handed);
  return fma(w.stays, q, handed);
}

/// Half a cell's limited slope, from the differences to its two neighbours.
template <Scheme S>
WINDWARD_CELL double half_slope(double a, double b) {
  const bool a_less = std::abs(a) < std::abs(b);
  const double least = a_less ? a : b;
  const double most = a_less ? b : a;
  const auto at_most_least = [&](double x) { return std::abs(x) < std::abs(least) ? x : least; };
  double slope = 0;
  if constexpr (S == Scheme::minmod) slope = 0.5 * least;
  if constexpr (S == Scheme::mc) slope = at_most_least(0.25 * (a + b));
  if constexpr (S == Scheme::superbee) slope = at_most_least(0.5 * most);
  if constexpr (S == Scheme::vanleer) slope = most == 0 ? 0 : least * (most / (a + b));
    // Signs are compared, never multiplied: the product could underflow. Where a difference is zero
    // the slope is zero either way, so the cheapest test on each processor will do.
#ifdef __CUDA_ARCH__
  return (__double2hiint(a) ^ __double2hiint(b)) < 0 ? 0 : slope;
#else
  return (a < 0) != (b < 0) ? 0 : slope;
#endif
}

/// The mean value that leaves a cell in one step at Courant number `speed`, given the rise into
/// the cell and the rise out of it along the flow.
template <Scheme S>
WINDWARD_CELL double leaving(double speed, double q, double rise_in, double rise_out) {
  return std::fma(1 - speed, half_slope<S>(rise_in, rise_out), q);
}

/// One sweep of a limited scheme in uniform flow.
WINDWARD_CELL double swept_cell(double speed, double q, double enters, double leaves) {
  return std::fma(-speed, leaves - enters, q);
}

/// The donor-cell flux through a face with Courant number c.
WINDWARD_CELL double upwind_flux(double c, double below, double above) {
  // Where c is zero either cell will do, so a GPU can spare its FP64 units the comparison.
#ifdef __CUDA_ARCH__
  return c * (__double2hiint(c) >= 0 ? below : above);
#else
  return c * (c > 0 ? below : above);
#endif
}

/// The limited flux through a face, from the two cells below it and the two above.
template <Scheme S>
WINDWARD_CELL double limited_flux(double c, double far_below, double below, double above,
                                  double far_above) {
  const double behind = c > 0 ? far_below : far_above;
  const double q = c > 0 ? below : above;
  const double ahead = c > 0 ? above : below;
  return c * leaving<S>(std::abs(c), q, q - behind, ahead - q);
}

/// Flux form: a cell loses what leaves through its upper face, less what enters through its lower.
WINDWARD_CELL double drained_cell(double m, double flux_below, double flux_above) {
  return m - (flux_above - flux_below);
}

}  // namespace windward
