#pragma once

// One step of a limited scheme as a loop over the whole tile for each sweep: what one would write
// first, and so the benchmark's baseline. The updates are like those of one_step.hpp.

#include "backend/cpu/kernels.hpp"
#include "backend/one_step.hpp"

namespace windward::cpu::WINDWARD_ISA {

template <Scheme S>
struct UniformSweep {
  double speed;
  Index up;
  const double* in;
  double* out;

  /// What leaves cell i.
  [[nodiscard]] WINDWARD_CELL double face(Index i) const {
    const auto jump = [&](Index k)
                          WINDWARD_LAMBDA { return in[i + k * up] - in[i + (k - 1) * up]; };
    if constexpr (reach_of(S) == 2) {
      return leaving<S>(speed, in[i], {jump(0), jump(1)});
    } else {
      return leaving<S>(speed, in[i], {jump(-1), jump(0), jump(1), jump(2)});
    }
  }

  template <bool Edge>
  WINDWARD_CELL void operator()(Index i, const Index3& /*cell*/, NearEdge<Edge> /*tag*/) const {
    out[i] = swept_cell<S>(speed, in[i], face(i - up), face(i));
  }
};

/// Arrays of the members of a SweptCell.
template <class Number>
struct SweptArrays {
  Number *m, *d, *s;
};

template <Scheme S, Form F, int Axes>
struct StartSweeps {
  Faces faces;
  double lead;
  const double* q;
  SweptArrays<double> out;

  template <bool Edge>
  WINDWARD_CELL void operator()(Index i, const Index3& /*cell*/, NearEdge<Edge> /*tag*/) const {
    const auto cell = SweptCell<S, double>::start(q[i], faces.around<Axes>(i), F, lead);
    if (F == Form::ratio) out.m[i] = cell.m;
    out.d[i] = cell.d;
    out.s[i] = cell.s;
  }
};

template <Scheme S, Form F, bool Last>
struct GeneralSweep {
  int axis;
  Index up;
  Box bounds;
  const double* courant;
  double factor;
  double inflow;
  const double* q;
  SweptArrays<const double> in;
  SweptArrays<double> out;

  [[nodiscard]] WINDWARD_CELL Sides<double> ends(Index i) const {
    return {factor * courant[i], factor * courant[i + up]};
  }
  [[nodiscard]] WINDWARD_CELL SweptCell<S, double> cell_at(Index i) const {
    return {q[i], in.m[i], in.d[i], in.s[i]};
  }

  /// The flux through the face below cell i, whose index along the axis is `at`.
  template <bool Edge>
  [[nodiscard]] WINDWARD_CELL double flux(Index i, Index at) const {
    const auto inside = [&](Index k) WINDWARD_LAMBDA {
      return !Edge || (at + k >= bounds.lo[axis] && at + k < bounds.hi[axis]);
    };
    const auto s = [&](Index k) WINDWARD_LAMBDA { return inside(k) ? in.s[i + k * up] : inflow; };
    const auto jump = [&](Index k) WINDWARD_LAMBDA {
      return inside(k - 1) && inside(k) ? s(k) - s(k - 1) : 0;
    };
    const double c = ends(i).below;
    if constexpr (reach_of(S) == 2) {
      return limited_flux<S, double>(c, {s(-1), s(0)}, {jump(-1), jump(0), jump(1)}, {});
    } else {
      return limited_flux<S, double>(
          c, {s(-1), s(0)}, {jump(-2), jump(-1), jump(0), jump(1), jump(2)},
          {cell_at(i - up).room(ends(i - up)), cell_at(i).room(ends(i))});
    }
  }

  template <bool Edge>
  WINDWARD_CELL void operator()(Index i, const Index3& cell, NearEdge<Edge> /*tag*/) const {
    const Index at = Edge ? cell[axis] : 0;
    const auto after =
        cell_at(i).spread(ends(i)).drained({flux<Edge>(i, at), flux<Edge>(i + up, at + 1)});
    out.m[i] = Last ? after.result(F) : after.m;
    if (Last) return;
    out.d[i] = after.d;
    out.s[i] = after.s;
  }
};

template <Scheme S, class Apply>
void sweep_uniform_flow(const Pass& pass, const SweepArrays& spare, Apply apply) {
  for (int axis = 0; axis < pass.stencil.axes; ++axis) {
    apply(sweep_box(pass, pass.target, axis, false),
          UniformSweep<S>{pass.stencil.weights.moves[axis], pass.stride[axis],
                          axis == 0 ? pass.in : spare[axis - 1],
                          axis + 1 == pass.stencil.axes ? pass.out : spare[axis]});
  }
}

template <Scheme S, Form F, class Apply>
void sweep_varying_flow(const Pass& pass, const SweepArrays& spare, Apply apply) {
  const Stencil& stencil = pass.stencil;
  // Sweeps read neighbours of s and of a volume, which so take turns in two arrays each.
  SweptArrays<double> out{spare[0], spare[1], spare[2]};
  SweptArrays<double> other{spare[0], spare[carries_volume(S) ? 4 : 1], spare[3]};
  with_axes(stencil, [&](auto axes) {
    constexpr Scheme alike = carries_volume(S) ? S : Scheme::mc;
    apply(pass.target.grown(stencil.reach).intersect(pass.bounds),
          StartSweeps<alike, F, axes()>{
              {pass.stride, pass.courant, pass.factor[0]}, stencil.lead, pass.in, out});
  });
  for (int i = 0; i < stencil.axes; ++i) {
    const int axis = pass.reversed(0) ? stencil.axes - 1 - i : i;
    const SweptArrays<const double> in{i == 0 && F == Form::density ? pass.in : out.m, out.d,
                                       out.s};
    std::swap(out, other);
    with_constant<false, true>(i + 1 == stencil.axes, [&](auto last) {
      if (last()) out.m = pass.out;
      constexpr Form form = last() ? F : Form::density;
      apply(sweep_box(pass, pass.target, axis, pass.reversed(0)),
            GeneralSweep<S, form, last()>{axis, pass.stride[axis], pass.bounds, pass.courant[axis],
                                          pass.factor[0], stencil.inflow, pass.in, in, out});
    });
  }
}

}  // namespace windward::cpu::WINDWARD_ISA
