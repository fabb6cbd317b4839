#pragma once

// One step of any case, cell by cell: the baseline of both back ends, and what runs wherever there
// is no fused kernel. Each update below is a function object that a back end applies to a box.

#include "backend/cell.hpp"
#include "backend/pass.hpp"

namespace windward {

/// Selects the code for cells within two of a wall or open edge, which the rest need not pay for.
template <bool Value>
using NearEdge = std::bool_constant<Value>;

template <int Axes>
struct UniformUpwind {
  Weights<double> weights;
  Index3 stride;
  const double* in;
  double* out;

  template <bool Edge>
  WINDWARD_CELL void operator()(Index i, const Index3& /*cell*/, NearEdge<Edge> /*tag*/) const {
    std::array<double, Axes - 1> behind{};
    if constexpr (Axes >= 2) behind[0] = in[i - 1];
    if constexpr (Axes == 3) behind[1] = in[i - stride[1]];
    out[i] = upwind_cell<Axes>(weights, in[i], behind,
                               handed_on<Axes>(weights, in[i - stride[Axes - 1]]));
  }
};

template <int Axes>
struct GeneralUpwind {
  Box bounds;
  Index3 stride;
  std::array<const double*, 3> courant;
  double factor;
  double inflow;
  const double* in;
  double* out;

  template <int Axis, bool Edge>
  [[nodiscard]] WINDWARD_CELL double drain(double m, Index i, const Index3& cell) const {
    const Index up = Axis == 0 ? 1 : stride[Axis];
    double below = in[i - up];
    double above = in[i + up];
    if constexpr (Edge) {
      below = cell[Axis] == bounds.lo[Axis] ? inflow : below;
      above = cell[Axis] + 1 == bounds.hi[Axis] ? inflow : above;
    }
    return drained_cell(m, upwind_flux(factor * courant[Axis][i], below, in[i]),
                        upwind_flux(factor * courant[Axis][i + up], in[i], above));
  }

  template <bool Edge>
  WINDWARD_CELL void operator()(Index i, const Index3& cell, NearEdge<Edge> /*tag*/) const {
    double m = drain<0, Edge>(in[i], i, cell);
    if constexpr (Axes >= 2) m = drain<1, Edge>(m, i, cell);
    if constexpr (Axes == 3) m = drain<2, Edge>(m, i, cell);
    out[i] = m;
  }
};

template <Scheme S>
struct UniformSweep {
  double speed;
  Index up;
  const double* in;
  double* out;

  /// What leaves cell i.
  [[nodiscard]] WINDWARD_CELL double face(Index i) const {
    return leaving<S>(speed, in[i], in[i] - in[i - up], in[i + up] - in[i]);
  }

  template <bool Edge>
  WINDWARD_CELL void operator()(Index i, const Index3& /*cell*/, NearEdge<Edge> /*tag*/) const {
    out[i] = swept_cell(speed, in[i], face(i - up), face(i));
  }
};

/// A limited sweep in varying flow. `m` is the field less the fluxes so far. The next sweep takes
/// its fluxes from s = m + q * (divergence so far), which puts back what these sweeps compressed.
template <Scheme S, int Axis, bool Last>
struct GeneralSweep {
  Box bounds;
  Index3 stride;
  std::array<const double*, 3> courant;
  double factor;
  double inflow;
  const double* q;
  const double* s;
  const double* m;
  double* s_out;
  double* m_out;

  /// The flux through the face below cell i, whose index along the axis is `at`.
  template <bool Edge>
  [[nodiscard]] WINDWARD_CELL double flux(Index i, Index at) const {
    const Index up = Axis == 0 ? 1 : stride[Axis];
    const double c = factor * courant[Axis][i];
    std::array<double, 4> v{s[i - 2 * up], s[i - up], s[i], s[i + up]};
    if constexpr (Edge) {
      // A difference across an edge is zero, and an inflow face carries c * inflow.
      const Index below = at - bounds.lo[Axis];
      const Index above = bounds.hi[Axis] - at;
      v[0] = below == 1 ? v[1] : v[0];
      v[3] = above == 1 ? v[2] : v[3];
      const double donor = below == 0 ? (c > 0 ? inflow : v[2]) : (c > 0 ? v[1] : inflow);
      const double inside = limited_flux<S>(c, v[0], v[1], v[2], v[3]);
      return std::min(below, above) == 0 ? c * donor : inside;
    }
    return limited_flux<S>(c, v[0], v[1], v[2], v[3]);
  }

  template <int Along>
  [[nodiscard]] WINDWARD_CELL double divergence(Index i) const {
    return factor * courant[Along][i + stride[Along]] - factor * courant[Along][i];
  }

  template <bool Edge>
  WINDWARD_CELL void operator()(Index i, const Index3& cell, NearEdge<Edge> /*tag*/) const {
    const double left =
        drained_cell(m[i], flux<Edge>(i, cell[Axis]), flux<Edge>(i + stride[Axis], cell[Axis] + 1));
    if constexpr (!Last) {
      double sum = divergence<0>(i);
      if constexpr (Axis == 1) sum += divergence<1>(i);
      s_out[i] = left + q[i] * sum;
    }
    m_out[i] = left;
  }
};

/// The cells that the sweep along `axis` must update, for the later sweeps to cover the target.
inline Box sweep_box(const Pass& pass, int axis) {
  Reach later = pass.stencil.reach;
  for (int done = 0; done <= axis; ++done) later.below[done] = later.above[done] = 0;
  return pass.target.grown(later).intersect(pass.bounds);
}

/// The cells whose stencil stays clear of walls and open edges.
inline Box clear_of_edges(const Pass& pass) {
  return pass.bounds.grown(pass.stencil.reach.times(-1));
}

template <Scheme S, int Axis, bool Last>
GeneralSweep<S, Axis, Last> general_sweep(const Pass& pass) {
  // Sweeps read neighbours of s, which so needs a new array each time; m is updated in place.
  double* const m = pass.scratch[0];
  return {pass.bounds,
          pass.stride,
          pass.courant,
          pass.factor[0],
          pass.stencil.inflow,
          pass.in,
          Axis == 0 ? pass.in : pass.scratch[Axis],
          Axis == 0 ? pass.in : m,
          Last ? nullptr : pass.scratch[(Axis + 1) % 3],
          Last ? pass.out : m};
}

/// Takes one step, by calling `apply(box, update)` once, or once for each sweep.
template <class Apply>
void one_step(const Pass& pass, Apply apply) {
  const Stencil& stencil = pass.stencil;
  if (!stencil.limited()) {
    return with_axes(stencil, [&](auto axes) {
      if (stencil.uniform) {
        apply(pass.target, UniformUpwind<axes()>{stencil.weights, pass.stride, pass.in, pass.out});
      } else {
        apply(pass.target,
              GeneralUpwind<axes()>{pass.bounds, pass.stride, pass.courant, pass.factor[0],
                                    stencil.inflow, pass.in, pass.out});
      }
    });
  }
  with_limiter(stencil, [&](auto limiter) {
    constexpr Scheme scheme = limiter();
    for (int axis = 0; axis < stencil.axes; ++axis) {
      const Box box = sweep_box(pass, axis);
      const bool last = axis + 1 == stencil.axes;
      if (stencil.uniform) {
        apply(box, UniformSweep<scheme>{stencil.weights.moves[axis], pass.stride[axis],
                                        axis == 0 ? pass.in : pass.scratch[axis - 1],
                                        last ? pass.out : pass.scratch[axis]});
      } else if (axis == 0) {
        last ? apply(box, general_sweep<scheme, 0, true>(pass))
             : apply(box, general_sweep<scheme, 0, false>(pass));
      } else if (axis == 1) {
        last ? apply(box, general_sweep<scheme, 1, true>(pass))
             : apply(box, general_sweep<scheme, 1, false>(pass));
      } else {
        apply(box, general_sweep<scheme, 2, true>(pass));
      }
    }
  });
}

}  // namespace windward
