// The stages of the pipeline in layers.hpp. `exchange(u, at)` takes over layer `at`, and gives up
// the earlier layer that it can now finish. Each loop is short, so that it vectorises and overlaps.
#pragma once

#include "backend/cpu/layers.hpp"

namespace windward::cpu::WINDWARD_ISA {

template <Scheme S>
class UniformLimitedStage {
 public:
  UniformLimitedStage(Layers& layers, Shared& shared, double /*factor*/)
      : layers_(layers), face_(shared.flux) {
    if (layers.linked()) held_ = {layers.new_layer(), layers.new_layer(), layers.new_layer()};
  }

  [[gnu::noinline]] double* exchange(double* u, Index /*at*/) {
    const std::array<double, 3> speeds = layers_.pass.stencil.weights.moves;
    for (int a = 0; a < layers_.axis; ++a) {
      const Index up = layers_.stride(a);
      const double speed = speeds[a];
      layers_.for_all([=, face = face_](Index i) {
        face[i] = leaving<S>(speed, u[i], u[i] - u[i - up], u[i + up] - u[i]);
      });
      layers_.for_all(
          [=, face = face_](Index i) { u[i] = swept_cell(speed, u[i], face[i - up], face[i]); });
    }
    if (!layers_.linked()) return u;
    const double speed = speeds[layers_.axis];
    // The layer before the held one is needed no further, so the result takes its place.
    layers_.for_all([=, before = held_[0], q = held_[1], entered = held_[2]](Index i) {
      const double leaves = leaving<S>(speed, q[i], q[i] - before[i], u[i] - q[i]);
      before[i] = swept_cell(speed, q[i], entered[i], leaves);
      entered[i] = leaves;
    });
    return std::exchange(held_[0], std::exchange(held_[1], u));
  }

 private:
  const Layers& layers_;
  double* face_;
  std::array<double*, 3> held_{};
};

class GeneralUpwindStage {
 public:
  GeneralUpwindStage(Layers& layers, Shared& shared, double factor)
      : layers_(layers),
        shared_(shared),
        factor_(factor),
        m_(layers.axis == 2 ? layers.new_layer() : nullptr) {
    if (!layers.linked()) return;
    q_ = layers.new_layer();
    entered_ = layers.new_layer();
  }

  [[gnu::noinline]] double* exchange(double* u, Index at) {
    fill_ghosts(u, at);
    const double* const flux = shared_.flux;
    if (!layers_.linked()) {
      find_fluxes(u, 0, at);
      layers_.for_all([=](Index i) { u[i] = drained_cell(u[i], flux[i], flux[i + 1]); });
      return u;
    }
    if (layers_.axis == 2) return exchange_patches(u, at);
    find_fluxes(q_, 0, at - 1);
    const double* const c = shared_.courant(1, at);
    layers_.for_all([=, factor = factor_, q = q_, entered = entered_](Index i) {
      const double leaves = upwind_flux(factor * c[i], q[i], u[i]);
      q[i] = drained_cell(drained_cell(q[i], flux[i], flux[i + 1]), entered[i], leaves);
      entered[i] = leaves;
    });
    return std::exchange(q_, u);
  }

 private:
  /// Patches outgrow the first-level cache, so it is cheaper to compute their faces twice.
  WINDWARD_CELL double* exchange_patches(double* u, Index at) {
    layers_.for_all([u, factor = factor_, q = q_, m = m_, entered = entered_,
                     up = layers_.stride(1), cx = shared_.courant(0, at - 1),
                     cy = shared_.courant(1, at - 1), cz = shared_.courant(2, at)](Index i) {
      const auto drain = [&](double from, const double* c, Index next) {
        return drained_cell(from, upwind_flux(factor * c[i], q[i - next], q[i]),
                            upwind_flux(factor * c[i + next], q[i], q[i + next]));
      };
      const double leaves = upwind_flux(factor * cz[i], q[i], u[i]);
      m[i] = drained_cell(drain(drain(q[i], cx, 1), cy, up), entered[i], leaves);
      entered[i] = leaves;
    });
    return std::exchange(m_, std::exchange(q_, u));
  }

  /// Just beyond the domain's edges lies the inflow value.
  void fill_ghosts(double* u, Index at) const {
    const Box& bounds = layers_.pass.bounds;
    const auto fill = [u, inflow = layers_.pass.stencil.inflow](Index i) { u[i] = inflow; };
    if (at < bounds.lo[layers_.axis] || at >= bounds.hi[layers_.axis]) layers_.for_all(fill);
    for (int a = 0; a < layers_.axis; ++a) {
      layers_.along(a, bounds.lo[a] - 1, fill);
      layers_.along(a, bounds.hi[a], fill);
    }
  }

  WINDWARD_CELL void find_fluxes(const double* q, int axis, Index at) const {
    const double* const c = shared_.courant(axis, at);
    const Index up = layers_.stride(axis);
    layers_.for_all([=, factor = factor_, flux = shared_.flux](Index i) {
      flux[i] = upwind_flux(factor * c[i], q[i - up], q[i]);
    });
  }

  const Layers& layers_;
  const Shared& shared_;
  double factor_;
  double* m_;
  double* q_ = nullptr;
  double* entered_ = nullptr;
};

/// See GeneralSweep for m and s. A face has two cells on each side, so two layers are held back.
template <Scheme S>
class GeneralLimitedStage {
 public:
  GeneralLimitedStage(Layers& layers, Shared& shared, double factor)
      : layers_(layers), shared_(shared), factor_(factor) {
    if (!layers.linked()) return;
    for (double*& layer : s_) layer = layers.new_layer();
    for (double*& layer : m_) layer = layers.new_layer();
    entered_ = layers.new_layer();
  }

  [[gnu::noinline]] double* exchange(double* u, Index at) {
    const double* const flux = shared_.flux;
    if (!layers_.linked()) {
      find_fluxes_within(u, 0, at);
      layers_.for_all([=](Index i) { u[i] = drained_cell(u[i], flux[i], flux[i + 1]); });
      return u;
    }
    std::rotate(s_.begin(), s_.begin() + 1, s_.end());
    std::rotate(m_.begin(), m_.begin() + 1, m_.end());
    sweep<true>(u, 0, at);
    if (layers_.axis == 2) sweep<false>(u, 1, at);
    find_fluxes_between(at - 1);
    layers_.for_all([=, m = m_[0], entered = entered_](Index i) {
      u[i] = drained_cell(m[i], entered[i], flux[i]);
      entered[i] = flux[i];
    });
    return u;
  }

 private:
  using Stack = std::array<const double*, 4>;

  template <bool First>
  WINDWARD_CELL void sweep(double* q, int axis, Index at) const {
    find_fluxes_within(First ? q : s_.back(), axis, at);
    const double* const c = shared_.courant(axis, at);
    const Index up = layers_.stride(axis);
    layers_.for_all([=, factor = factor_, flux = shared_.flux, divergence = shared_.divergence,
                     s = s_.back(), m = m_.back()](Index i) {
      const double spread = factor * c[i + up] - factor * c[i];
      const double sum = First ? spread : divergence[i] + spread;
      const double left = drained_cell(First ? q[i] : m[i], flux[i], flux[i + up]);
      s[i] = left + q[i] * sum;
      m[i] = left;
      if (First) divergence[i] = sum;
    });
  }

  [[gnu::noinline]] void find_fluxes(const double* c, const Stack v) const {
    layers_.for_all([=, factor = factor_, flux = shared_.flux](Index i) {
      flux[i] = limited_flux<S>(factor * c[i], v[0][i], v[1][i], v[2][i], v[3][i]);
    });
  }

  /// An edge's face carries c * inflow, unless the flow leaves there. `inward` is 1 or -1.
  [[nodiscard]] auto inflow_through(const double* c, double inward) const {
    return
        [=, factor = factor_, flux = shared_.flux, inflow = layers_.pass.stencil.inflow](Index i) {
          if (inward * factor * c[i] >= 0) flux[i] = factor * c[i] * inflow;
        };
  }

  void find_fluxes_within(double* s, int axis, Index at) const {
    const double* const c = shared_.courant(axis, at);
    const Index up = layers_.stride(axis);
    const Index lo = layers_.pass.bounds.lo[axis];
    const Index hi = layers_.pass.bounds.hi[axis];
    // A difference across an edge is zero.
    layers_.along(axis, lo - 1, [=](Index i) { s[i] = s[i + up]; });
    layers_.along(axis, hi, [=](Index i) { s[i] = s[i - up]; });
    find_fluxes(c, {s - 2 * up, s - up, s, s + up});
    layers_.along(axis, lo, inflow_through(c, 1));
    layers_.along(axis, hi, inflow_through(c, -1));
  }

  /// Through the faces below layer `face`.
  void find_fluxes_between(Index face) const {
    const double* const c = shared_.courant(layers_.axis, face);
    const Index lo = layers_.pass.bounds.lo[layers_.axis];
    const Index hi = layers_.pass.bounds.hi[layers_.axis];
    if (face < lo || face > hi) return;
    Stack v{};
    for (Index k = 0; k < 4; ++k) v[k] = s_[std::clamp(face - 2 + k, lo, hi - 1) - (face - 2)];
    find_fluxes(c, v);
    if (face == lo || face == hi) layers_.for_all(inflow_through(c, face == lo ? 1 : -1));
  }

  const Layers& layers_;
  const Shared& shared_;
  double factor_;
  /// Of the last layers, oldest first.
  std::array<double*, 4> s_{};
  std::array<double*, 3> m_{};
  double* entered_ = nullptr;
};

inline void advance_layers(const Pass& pass, double* workspace) {
  for_each_block(pass.target, layer_blocking(pass.stencil).shape, [&](const Box& block) {
    const Layers layers(pass, block, workspace);
    if (!pass.stencil.limited()) return stream_layers<GeneralUpwindStage>(layers);
    with_limiter(pass.stencil, [&](auto limiter) {
      if (pass.stencil.uniform) return stream_layers<UniformLimitedStage<limiter()>>(layers);
      stream_layers<GeneralLimitedStage<limiter()>>(layers);
    });
  });
}

}  // namespace windward::cpu::WINDWARD_ISA
