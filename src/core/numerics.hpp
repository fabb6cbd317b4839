#pragma once

#include <array>

#include "core/box.hpp"
#include "windward/description.hpp"

namespace windward {

inline constexpr std::array scheme_names{"upwind",   "minmod",    "mc", "vanleer",
                                         "superbee", "ultimate5", "mp5"};

/// How many cells a scheme reads upwind of a face.
constexpr int reach_of(Scheme scheme) {
  if (scheme == Scheme::upwind) return 1;
  return scheme == Scheme::ultimate5 || scheme == Scheme::mp5 ? 3 : 2;
}

/// Whether each cell's volume goes through the sweeps with it, which costs a division and keeps
/// the scheme monotone in varying flow. A cell with less than `least_volume` counts as empty.
constexpr bool carries_volume(Scheme scheme) { return scheme == Scheme::ultimate5; }
inline constexpr double least_volume = 0x1p-44;

/// How far `ultimate5` keeps inside its bounds. Rounding would otherwise take an emptied cell below
/// zero, and where the flow converges sharply such a seed grows.
inline constexpr double bound_margin = 0x1p-44;

inline constexpr std::array splitting_names{"alternating", "fixed"};
inline constexpr std::array form_names{"density", "ratio"};
inline constexpr std::array boundary_names{"periodic", "wall", "open"};

/// Stability limits and step counts forgive this relative error.
inline constexpr double forgiven = 1e-12;

/// What one step computes. The description alone decides it, so every tile and the reference agree.
struct Numerics {
  Index3 cells{1, 1, 1};
  Scheme scheme = Scheme::upwind;
  std::array<Boundary, 3> boundary{};
  double inflow = 0;
  /// Axes along which anything flows; at least one.
  std::array<bool, 3> moving{true, false, false};
  /// The flow is constant, and periodic along every moving axis. It then has its own, cheaper
  /// arithmetic, and the next two describe it. Otherwise each face has a Courant number.
  bool uniform = true;
  std::array<bool, 3> backward{};
  /// Never negative.
  std::array<double, 3> courant{};
  Splitting splitting = Splitting::fixed;
  Form form = Form::density;
  /// With any of these the flow is never uniform. On a sphere, x and y both move.
  bool on_sphere = false;
  bool changing = false;
  /// With sources or decay, each step closes with q = fma(keep, q, gain).
  bool emits = false;
  bool decays = false;
  double keep = 1;

  [[nodiscard]] int moving_axes() const;
  [[nodiscard]] std::array<bool, 3> periodic() const;
  /// The neighbours that one step of a cell reads.
  [[nodiscard]] Reach reach() const;
  /// All cells that can hold a value: without end along periodic axes.
  [[nodiscard]] Box bounds() const;
  /// Whether nothing can cross the edges.
  [[nodiscard]] bool is_closed() const;
  /// Whether the flow leaves the mass as it is.
  [[nodiscard]] bool conserves_mass() const;
  /// Whether odd steps take their sweeps in reverse.
  [[nodiscard]] bool alternates() const;
};

/// Rounds the Courant numbers of a uniform flow, keeping their signs. For upwind they become
/// weights whose sum with the cell's own is exactly 1, without which mass would drift. Numbers
/// within `forgiven` of the stability limit land on it, so that the field then shifts exactly.
std::array<double, 3> round_courant(std::array<double, 3> courant, Scheme scheme);

}  // namespace windward
