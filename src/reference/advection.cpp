#include "reference/advection.hpp"

#include <algorithm>
#include <cmath>

#include "exact/clones.hpp"
#include "reference/limiter.hpp"

namespace windward::reference {
namespace {

constexpr Index ghosts = 3;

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
  return std::fma(1 - speed, half_slope(scheme, s[i] - s[i - ahead], s[i + ahead] - s[i]), s[i]);
}

/// A fifth-order scheme's flux out of cell i, towards its neighbour at i + ahead.
inline double carried(Scheme scheme, const double* s, Index i, Index ahead, double speed,
                      double room) {
  return std::fma(
      speed, s[i],
      fifth_order_excess(scheme, speed, room,
                         {s[i - 2 * ahead], s[i - ahead], s[i], s[i + ahead], s[i + 2 * ahead]}));
}

WINDWARD_CLONED void sweep_row(double* next, const double* q, Index count, Scheme scheme,
                               Index ahead, double speed) {
  for (Index i = 0; i < count; ++i) {
    if (reach_of(scheme) == 3) {
      next[i] = q[i] - (carried(scheme, q, i, ahead, speed, 1 - speed) -
                        carried(scheme, q, i - ahead, ahead, speed, 1 - speed));
      continue;
    }
    const double out = leaving(scheme, q, i, ahead, speed);
    const double in = leaving(scheme, q, i - ahead, ahead, speed);
    next[i] = std::fma(-speed, out - in, q[i]);
  }
}

/// The flux through the face below each cell. `room` is null unless volumes are carried. A limited
/// scheme works in shares of the upwind cell, whose area is one of the two.
WINDWARD_CLONED void flux_row(double* flux, const double* s, const double* room,
                              const double* courant, Index count, Scheme scheme, Index stride,
                              double factor, std::array<double, 2> areas) {
  const std::array inverses{1 / areas[0], 1 / areas[1]};
  for (Index i = 0; i < count; ++i) {
    const double volume = factor * courant[i];
    const bool forward = volume > 0;
    const double c = volume * inverses[forward ? 0 : 1];
    const double area = areas[forward ? 0 : 1];
    const double speed = std::abs(c);
    const Index from = forward ? i - stride : i;
    const Index ahead = forward ? stride : -stride;
    if (scheme == Scheme::upwind) {
      flux[i] = volume * s[from];
    } else if (reach_of(scheme) == 3) {
      const double stays = room != nullptr ? room[from] : 1 - speed;
      flux[i] = (forward ? area : -area) * carried(scheme, s, from, ahead, speed, stays);
    } else {
      flux[i] = c * leaving(scheme, s, from, ahead, speed) * area;
    }
  }
}

}  // namespace

Advection::Advection(const Numerics& numerics, const Patch& initial,
                     const std::array<Patch, 3>& courant)
    : numerics_(numerics),
      cells_(initial.box),
      padded_(with_ghosts(cells_, numerics)),
      stride_{1, padded_.extent(0), padded_.extent(0) * padded_.extent(1)} {
  q_ = padded(initial);
  next_ = q_;
  for (int axis = 0; axis < 3; ++axis) {
    if (numerics.moving[axis]) axes_.push_back(axis);
  }
  if (numerics.uniform) return;
  flux_ = s_ = d_ = divergence_ = q_;
  if (carries_volume(numerics.scheme)) room_ = first_volume_ = q_;
  for (const int axis : axes_) courant_[axis] = padded(courant[axis]);
}

Advection::Array Advection::padded(const Patch& patch) const {
  Patch result(padded_);
  if (!patch.box.empty()) result.paste(patch);
  return std::move(result.values);
}

void Advection::lay_on(const Grid& sphere) {
  for (Index row = padded_.lo[1]; row < padded_.hi[1]; ++row) areas_.push_back(sphere.area(row));
}

double Advection::area(int axis, Index i) const {
  return axis == 1 && !areas_.empty() ? areas_[i / stride_[1] % padded_.extent(1)] : 1;
}

void Advection::blend_flow(const std::array<Patch, 3>& earlier, const std::array<Patch, 3>& later,
                           double weight) {
  for (const int axis : axes_) {
    const double* a = earlier[axis].values.data();
    const double* b = later[axis].values.data();
    for_each_row(earlier[axis].box, [&](Index first, Index end) {
      for (Index i = first; i < end; ++i, ++a, ++b)
        courant_[axis][i] = std::fma(weight, *b - *a, *a);
    });
  }
}

double Advection::bytes_for(const Numerics& numerics) {
  const int arrays = numerics.uniform
                         ? 4
                         : (carries_volume(numerics.scheme) ? 10 : 8) + (numerics.emits ? 2 : 0) +
                               (numerics.changing ? 4 : 2) * numerics.moving_axes();
  return 8.0 * arrays * static_cast<double>(with_ghosts({{}, numerics.cells}, numerics).volume());
}

void Advection::step(Index number, double factor) {
  if (!numerics_.uniform) return step_general(numerics_.alternates() && number % 2 == 1, factor);
  if (numerics_.scheme == Scheme::upwind) return step_uniform_upwind();
  for (const int axis : axes_) sweep_uniform_limited(axis);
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

template <class Visit>
void Advection::for_all(Visit visit) const {
  for_each_row(cells_, [&](Index first, Index end) {
    for (Index i = first; i < end; ++i) visit(i);
  });
}

template <class Visit>
void Advection::for_all_ends(const Array& faces, int axis, double factor, Visit visit) const {
  for_each_row(cells_, [&, up = stride_[axis]](Index first, Index end) {
    const double inverse = 1 / area(axis, first);
    for (Index i = first; i < end; ++i)
      visit(i, factor * faces[i] * inverse, factor * faces[i + up] * inverse);
  });
}

/// A ghost repeats the far side of a periodic axis, and otherwise the edge cell, so that a
/// difference across the edge is zero.
void Advection::fill_ghosts(Array& values, int axis) const {
  const Index count = cells_.extent(axis);
  for (const Index ghost : {Index{-3}, Index{-2}, Index{-1}, count, count + 1, count + 2}) {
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
  for (const int axis : axes_) {
    fill_ghosts(q_, axis);
    weight[axis] = numerics_.courant[axis];
    upwind[axis] = numerics_.backward[axis] ? stride_[axis] : -stride_[axis];
  }
  for_each_row(cells_, [&](Index first, Index end) {
    mix_row(&next_[first], &q_[first], end - first, weight, upwind);
  });
  q_.swap(next_);
}

void Advection::sweep_uniform_limited(int axis) {
  const double c = numerics_.courant[axis];
  const Index ahead = numerics_.backward[axis] ? -stride_[axis] : stride_[axis];
  fill_ghosts(q_, axis);
  for_each_row(cells_, [&](Index first, Index end) {
    sweep_row(&next_[first], &q_[first], end - first, numerics_.scheme, ahead, c);
  });
  q_.swap(next_);
}

void Advection::find_fluxes(int axis, double factor) {
  fill_ghosts(s_, axis);
  if (!room_.empty()) fill_ghosts(room_, axis);
  const Array& courant = courant_[axis];
  const Index lo = cells_.lo[axis];
  const Index hi = cells_.hi[axis];
  for_each_row(cells_.with(axis, lo, hi + 1), [&](Index first, Index end) {
    flux_row(&flux_[first], &s_[first], room_.empty() ? nullptr : &room_[first], &courant[first],
             end - first, numerics_.scheme, stride_[axis], factor,
             {area(axis, first - stride_[axis]), area(axis, first)});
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
void Advection::step_general(bool reversed, double factor) {
  next_ = s_ = q_;
  const bool split = numerics_.scheme != Scheme::upwind;
  if (split || numerics_.form == Form::ratio) measure_flow(factor);
  if (split) start_sweeps();
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    sweep(axes_[reversed ? axes_.size() - 1 - i : i], factor);
  }
  if (numerics_.form == Form::ratio) finish_ratio();
  if (numerics_.emits || numerics_.decays) decay_and_gain();
  q_.swap(next_);
}

void Advection::measure_flow(double factor) {
  const bool volumes = carries_volume(numerics_.scheme);
  Array& traffic = first_volume_;
  std::ranges::fill(divergence_, 0.0);
  std::ranges::fill(traffic, 0.0);
  for (const int axis : axes_) {
    for_all_ends(courant_[axis], axis, factor, [&](Index i, double below, double above) {
      divergence_[i] += above - below;
      if (volumes) traffic[i] += std::abs(below) + std::abs(above);
    });
  }
  if (!volumes) return;
  // Half of the traffic and divergence together is what flows out.
  for_all([&](Index i) { first_volume_[i] = 0.5 * (divergence_[i] + std::max(traffic[i], 2.0)); });
}

void Advection::start_sweeps() {
  const bool density = numerics_.form == Form::density;
  if (carries_volume(numerics_.scheme)) {
    d_ = first_volume_;
    if (density) return for_all([&](Index i) { s_[i] = q_[i] * (2 - d_[i]); });
    return for_all([&](Index i) { next_[i] = q_[i] * d_[i]; });
  }
  std::ranges::fill(d_, 0.0);
  if (!density || !numerics_.alternates()) return;
  for_all([&](Index i) {
    d_[i] = -0.5 * divergence_[i];
    s_[i] = std::fma(q_[i], d_[i], q_[i]);
  });
}

void Advection::sweep(int axis, double factor) {
  const bool volumes = carries_volume(numerics_.scheme);
  const auto with_courant = [&](auto visit) { for_all_ends(courant_[axis], axis, factor, visit); };
  if (volumes) {
    with_courant([&](Index i, double below, double above) {
      room_[i] = std::fma(-0.5, std::abs(below) + std::abs(above) + (above - below), d_[i]);
    });
  }
  find_fluxes(axis, factor);
  for_all_ends(flux_, axis, 1, [&](Index i, double in, double out) { next_[i] -= out - in; });
  if (volumes) {
    with_courant([&](Index i, double below, double above) {
      d_[i] -= above - below;
      s_[i] = d_[i] > least_volume ? next_[i] * (1 / d_[i]) : 0;
    });
  } else if (numerics_.scheme != Scheme::upwind) {
    with_courant([&](Index i, double below, double above) {
      d_[i] += above - below;
      s_[i] = next_[i] + q_[i] * d_[i];
    });
  }
}

void Advection::finish_ratio() {
  if (numerics_.scheme == Scheme::upwind) {
    for_all([&](Index i) { next_[i] = std::fma(q_[i], divergence_[i], next_[i]); });
  } else if (carries_volume(numerics_.scheme)) {
    next_ = s_;
  } else {
    for_all([&](Index i) { next_[i] = std::fma(0.5 * d_[i], s_[i] - q_[i], s_[i]); });
  }
}

void Advection::decay_and_gain() {
  for_all([&](Index i) {
    next_[i] = std::fma(numerics_.keep, next_[i], gain_.empty() ? 0 : gain_[i]);
  });
}

}  // namespace windward::reference
