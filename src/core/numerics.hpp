#pragma once

#include <array>

#include "core/box.hpp"

namespace windward {

enum class Scheme { upwind, minmod, mc, vanleer, superbee };
inline constexpr std::array scheme_names{"upwind", "minmod", "mc", "vanleer", "superbee"};

enum class Boundary { periodic, wall, open };
inline constexpr std::array boundary_names{"periodic", "wall", "open"};

/// Stability limits and step counts forgive this relative error.
inline constexpr double forgiven = 1e-12;

/// What one step computes. The deck alone decides it, so every tile and the reference agree.
struct Numerics {
  Index3 cells{1, 1, 1};
  Scheme scheme = Scheme::upwind;
  std::array<Boundary, 3> boundary{};
  double inflow = 0;
  /// Axes along which anything flows; at least one.
  std::array<bool, 3> moving{true, false, false};
  /// The flow is constant, and periodic along every moving axis. It then has its own, cheaper
  /// arithmetic, and `courant` describes it. Otherwise each face has a Courant number.
  bool uniform = true;
  std::array<double, 3> courant{};

  [[nodiscard]] int moving_axes() const;
  [[nodiscard]] std::array<bool, 3> periodic() const;
  /// The neighbours that one step of a cell reads.
  [[nodiscard]] Reach reach() const;
  /// All cells that can hold a value: without end along periodic axes.
  [[nodiscard]] Box bounds() const;
  /// Whether no mass can enter or leave.
  [[nodiscard]] bool closed() const;
};

/// Rounds the Courant numbers of a uniform flow, keeping their signs. For upwind they become
/// weights whose sum with the cell's own is exactly 1, without which mass would drift. Numbers
/// within `forgiven` of the stability limit land on it, so that the field then shifts exactly.
std::array<double, 3> round_courant(std::array<double, 3> courant, Scheme scheme);

}  // namespace windward
