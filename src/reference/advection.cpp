#include "reference/advection.hpp"

#include <algorithm>
#include <cmath>

#include "exact/clones.hpp"
#include "reference/limiter.hpp"

namespace windward::reference {
namespace {

constexpr Index ghosts = 2;

Box with_ghosts(Box box, const Numerics& numerics) {
  for (int axis = 0; axis < 3; ++axis) {
    if (numerics.moving[axis]) box = box.with(axis, box.lo[axis] - ghosts, box.hi[axis] + ghosts);
  }
  return box;
}

/// Each cell becomes a weighted mean of itself and its upwind neighbours. A still axis has weight
/// zero, which changes no bit.
WINDWARD_CLONED void mix_row(double* next, const double* q, Index count,
                             std::array<double, 3> weight, Index3 upwind) {
  const double stays = 1 - weight[0] - weight[1] - weight[2];
  for (Index i = 0; i < count; ++i) {
    double sum = weight[2] * q[i + upwind[2]];
    sum = std::fma(weight[1], q[i + upwind[1]], sum);
    sum = std::fma(weight[0], q[i + upwind[0]], sum);
    next[i] = std::fma(stays, q[i], sum);
  }
}

/// The mean value that leaves cell i in one step, towards its neighbour at i + ahead.
inline double leaving(Scheme scheme, const double* s, Index i, Index ahead, double speed) {
  if (scheme == Scheme::upwind) return s[i];
  return std::fma(1 - speed, half_slope(scheme, s[i] - s[i - ahead], s[i + ahead] - s[i]), s[i]);
}

WINDWARD_CLONED void sweep_row(double* next, const double* q, Index count, Scheme scheme,
                               Index ahead, double speed) {
  for (Index i = 0; i < count; ++i) {
    const double out = leaving(scheme, q, i, ahead, speed);
    const double in = leaving(scheme, q, i - ahead, ahead, speed);
    next[i] = std::fma(-speed, out - in, q[i]);
  }
}

/// The flux through the face below each cell.
WINDWARD_CLONED void flux_row(double* flux, const double* s, const double* courant, Index count,
                              Scheme scheme, Index stride, double factor) {
  for (Index i = 0; i < count; ++i) {
    const double c = factor * courant[i];
    flux[i] = c * (c > 0 ? leaving(scheme, s, i - stride, stride, c)
                         : leaving(scheme, s, i, -stride, -c));
  }
}

}  // namespace

Advection::Advection(const Numerics& numerics, const Patch& initial,
                     const std::array<Patch, 3>& courant)
    : numerics_(numerics),
      cells_(initial.box),
      padded_(with_ghosts(cells_, numerics)),
      stride_{1, padded_.extent(0), padded_.extent(0) * padded_.extent(1)} {
  const auto pad = [&](const Patch& patch) {
    Patch padded(padded_);
    padded.paste(patch);
    return std::move(padded.values);
  };
  q_ = pad(initial);
  next_ = q_;
  if (numerics.uniform) return;
  flux_ = q_;
  for (int axis = 0; axis < 3; ++axis) {
    if (numerics.moving[axis]) courant_[axis] = pad(courant[axis]);
  }
}

double Advection::bytes_for(const Numerics& numerics) {
  const int arrays = numerics.uniform ? 4 : 7 + 2 * numerics.moving_axes();
  return 8.0 * arrays * static_cast<double>(with_ghosts({{}, numerics.cells}, numerics).volume());
}

void Advection::step(double factor) {
  if (!numerics_.uniform) return step_general(factor);
  if (numerics_.scheme == Scheme::upwind) return step_uniform_upwind();
  for (int axis = 0; axis < 3; ++axis) {
    if (numerics_.moving[axis]) sweep_uniform_limited(axis);
  }
}

Patch Advection::field() const {
  Patch result(cells_);
  auto out = result.values.begin();
  for_each_row(cells_, [&](Index first, Index end) {
    out = std::transform(q_.begin() + first, q_.begin() + end, out, canonical);
  });
  return result;
}

template <class Row>
void Advection::for_each_row(const Box& box, Row row) const {
  for_each_cell(box.with(0, box.lo[0], box.lo[0] + 1), [&](const Index3& cell) {
    row(padded_.position(cell), padded_.position(cell) + box.extent(0));
  });
}

/// A ghost repeats the far side of a periodic axis, and otherwise the edge cell, so that a
/// difference across the edge is zero.
void Advection::fill_ghosts(Array& values, int axis) const {
  const Index count = cells_.extent(axis);
  for (const Index ghost : {Index{-2}, Index{-1}, count, count + 1}) {
    const Index source = numerics_.boundary[axis] == Boundary::periodic
                             ? wrap(ghost, count)
                             : std::clamp<Index>(ghost, 0, count - 1);
    const Index layer = cells_.lo[axis] + ghost;
    for_each_row(cells_.with(axis, layer, layer + 1), [&](Index first, Index end) {
      for (Index i = first; i < end; ++i) values[i] = values[i + (source - ghost) * stride_[axis]];
    });
  }
}

void Advection::step_uniform_upwind() {
  std::array<double, 3> weight{};
  Index3 upwind{};
  for (int axis = 0; axis < 3; ++axis) {
    if (!numerics_.moving[axis]) continue;
    fill_ghosts(q_, axis);
    weight[axis] = std::abs(numerics_.courant[axis]);
    upwind[axis] = numerics_.courant[axis] > 0 ? -stride_[axis] : stride_[axis];
  }
  for_each_row(cells_, [&](Index first, Index end) {
    mix_row(&next_[first], &q_[first], end - first, weight, upwind);
  });
  q_.swap(next_);
}

void Advection::sweep_uniform_limited(int axis) {
  const double c = numerics_.courant[axis];
  const Index ahead = c > 0 ? stride_[axis] : -stride_[axis];
  fill_ghosts(q_, axis);
  for_each_row(cells_, [&](Index first, Index end) {
    sweep_row(&next_[first], &q_[first], end - first, numerics_.scheme, ahead, std::abs(c));
  });
  q_.swap(next_);
}

void Advection::find_fluxes(const Array& s, int axis, double factor) {
  const Array& courant = courant_[axis];
  const Index lo = cells_.lo[axis];
  const Index hi = cells_.hi[axis];
  for_each_row(cells_.with(axis, lo, hi + 1), [&](Index first, Index end) {
    flux_row(&flux_[first], &s[first], &courant[first], end - first, numerics_.scheme,
             stride_[axis], factor);
  });
  if (numerics_.boundary[axis] == Boundary::periodic) return;
  for (const Index edge : {lo, hi}) {
    for_each_row(cells_.with(axis, edge, edge + 1), [&](Index first, Index end) {
      for (Index i = first; i < end; ++i) {
        const double c = factor * courant[i];
        if (edge == lo ? c > 0 : c < 0) flux_[i] = c * numerics_.inflow;
      }
    });
  }
}

/// Upwind takes every axis's fluxes from the old field. A limited scheme takes them from the field
/// as swept so far, with the compression by those sweeps put back, so that a uniform field in a
/// flow without divergence stays uniform.
void Advection::step_general(double factor) {
  const bool split = numerics_.scheme != Scheme::upwind;
  next_ = q_;
  if (split) {
    swept_ = q_;
    divergence_.assign(q_.size(), 0.0);
  }
  Array& s = split ? swept_ : q_;
  for (int axis = 0; axis < 3; ++axis) {
    if (!numerics_.moving[axis]) continue;
    const Index up = stride_[axis];
    fill_ghosts(s, axis);
    find_fluxes(s, axis, factor);
    for_each_row(cells_, [&](Index first, Index end) {
      for (Index i = first; i < end; ++i) next_[i] -= flux_[i + up] - flux_[i];
      if (!split) return;
      for (Index i = first; i < end; ++i) {
        divergence_[i] += factor * courant_[axis][i + up] - factor * courant_[axis][i];
        swept_[i] = next_[i] + q_[i] * divergence_[i];
      }
    });
  }
  q_.swap(next_);
}

}  // namespace windward::reference
