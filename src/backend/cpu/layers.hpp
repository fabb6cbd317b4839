// Any case, several steps per pass, with each face computed once.
//
// A block of the tile streams through a pipeline in layers: rows, or with three moving axes,
// patches of planes. The pipeline has a stage for each step (stages.hpp). A stage takes a layer,
// and gives back an earlier one, whose neighbours it has now seen, one step later:
//
//   layer y  ->  step 1  ->  layer y - 1  ->  step 2  ->  layer y - 2  -> ...
//
// A layer is one flat array in cache. What wraps from the end of one row to the start of the next
// spoils only the halo, which is as deep as the pass reaches.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "backend/cpu/kernels.hpp"
#include "backend/cpu/lanes.hpp"

namespace windward::cpu::WINDWARD_ISA {

/// The layers of a block and its halo, and the workspace that holds copies of them.
class Layers {
 public:
  Layers(const Pass& whole, const Box& target, double* workspace)
      : pass(whole),
        axis(pass.stencil.axes == 3 ? 2 : 1),
        target_(target),
        box_(target.grown(pass.stencil.reach.times(pass.steps))),
        present_(box_.intersect({{}, pass.extent})),
        pitch_(round_up(box_.extent(0), 8)),
        height_(axis == 2 ? box_.extent(1) : 1),
        gap_(axis == 2 ? 2 * pitch_ : 8),
        free_(workspace) {
    take(gap_);
  }

  const Pass& pass;
  /// The axis that the layers follow each other along. Those before it lie within a layer.
  const int axis;

  [[nodiscard]] Index first() const { return box_.lo[axis]; }
  [[nodiscard]] Index end() const { return box_.hi[axis]; }
  [[nodiscard]] Index size() const { return pitch_ * height_; }
  [[nodiscard]] Index stride(int within) const { return within == 0 ? 1 : pitch_; }
  /// Whether anything flows from one layer to the next.
  [[nodiscard]] bool linked() const { return pass.stencil.axes > axis; }

  /// Zeros, with two cells to read beyond it along each axis. Layers are an odd number of cache
  /// lines apart, so that they do not compete for sets.
  double* new_layer() { return take(round_up(size() + gap_, 16) | 8); }

  /// Leaves alone the cells that the array lacks.
  void load(double* layer, const double* array, Index at) const {
    for_each_row(present_, at, [&](Index here, Index there) {
      copy_cells(array + there, present_.extent(0), layer + here);
    });
  }

  void store(const double* layer, Index at) const {
    for_each_row(target_, at, [&](Index here, Index there) {
      copy_cells(layer + here, target_.extent(0), pass.out + there);
    });
  }

  /// Layers lie too far apart for the processor to foresee, so each step asks for a part of a row
  /// to come. GCC drops a function that only prefetches, unless it is inlined first.
  WINDWARD_CELL void prefetch(const double* array, Index at, int step) const {
    if (axis == 2) {
      if (step == 0) wanted_.push_back(array + pass.offset({present_.lo[0], box_.lo[1], at}));
      return;
    }
    const double* const row = array + pass.offset({present_.lo[0], at, box_.lo[2]});
    const Index part = divide_up(pitch_, 8 * Index{pass.steps}) * 8;
    for (Index x = step * part; x < (step + 1) * part; x += 8) __builtin_prefetch(row + x, 0, 2);
  }

  void forget_prefetches() { wanted_.clear(); }

  /// Calls `update(i)` for every cell of a layer. A patch to come is too much to ask for at once,
  /// so each such loop asks for two, a cache line at a time.
  template <class Update>
  WINDWARD_CELL void for_all(Update update) const {
    const Index pitch = pitch_;
    const Index cells = size();
    if (wanted_.empty()) {
#pragma GCC ivdep
      for (Index i = 0; i < cells; ++i) update(i);
      return;
    }
    const std::size_t left = wanted_.size() - std::min<std::size_t>(wanted_.size(), 2);
    const std::array coming{wanted_[left], wanted_.back()};
    wanted_.resize(left);
    for (Index row = 0, there = 0; row < cells; row += pitch, there += pass.stride[1]) {
      for (Index x = 0; x < pitch; x += 8) {
        for (const double* patch : coming) __builtin_prefetch(patch + there + x, 0, 2);
#pragma omp simd
        for (Index i = 0; i < 8; ++i) update(row + x + i);
      }
    }
  }

  /// Calls `visit(i)` for the cells of a layer whose index along an axis within it is `at`.
  template <class Visit>
  void along(int within, Index at, Visit visit) const {
    if (at < box_.lo[within] || at >= box_.hi[within]) return;
    const Index first_cell = (at - box_.lo[within]) * stride(within);
    for (Index k = 0; k < (within == 0 ? height_ : pitch_); ++k) {
      visit(first_cell + k * stride(1 - within));
    }
  }

 private:
  double* take(Index count) {
    std::fill_n(free_, count, 0.0);
    return std::exchange(free_, free_ + count);
  }

  /// Gives the offsets of each row of `cells` in layer `at`: in the layer, and in the tile.
  template <class Visit>
  void for_each_row(const Box& cells, Index at, Visit visit) const {
    if (at < cells.lo[axis] || at >= cells.hi[axis]) return;
    const Box layer = cells.with(axis, at, at + 1);
    for (Index y = layer.lo[1]; y < layer.hi[1]; ++y) {
      visit(cells.lo[0] - box_.lo[0] + (axis == 2 ? (y - box_.lo[1]) * pitch_ : 0),
            pass.offset({cells.lo[0], y, layer.lo[2]}));
    }
  }

  Box target_, box_, present_;
  Index pitch_, height_, gap_;
  double* free_;
  mutable std::vector<const double*> wanted_;
};

/// What the stages of a pipeline share: the Courant numbers of the layers in it, and spare layers.
class Shared {
 public:
  explicit Shared(Layers& layers) : flux(layers.new_layer()), layers_(layers) {
    const Stencil& stencil = layers.pass.stencil;
    if (stencil.uniform) return;
    if (stencil.limited()) divergence = layers.new_layer();
    const Index count =
        std::max<Index>(stencil.reach.above[layers.axis] * layers.pass.steps, 1) + 1;
    for (int a = 0; a < stencil.axes; ++a) {
      for (Index i = 0; i < count; ++i) ring_[a].push_back(layers.new_layer());
    }
  }

  /// Brings in the next layer's Courant numbers, in place of the oldest.
  void load(Index at) {
    newest_ = at;
    for (int a = 0; a < 3 && !ring_[a].empty(); ++a) {
      std::rotate(ring_[a].begin(), ring_[a].end() - 1, ring_[a].end());
      layers_.load(ring_[a].front(), layers_.pass.courant[a], at);
    }
  }
  [[nodiscard]] const double* courant(int axis, Index at) const {
    return ring_[axis][newest_ - at];
  }

  double* flux;
  double* divergence = nullptr;

 private:
  const Layers& layers_;
  std::array<std::vector<double*>, 3> ring_;
  Index newest_ = 0;
};

template <class Stage>
void stream_layers(Layers layers) {
  const Pass& pass = layers.pass;
  const Index lag = pass.stencil.reach.above[layers.axis];
  Shared shared(layers);
  std::vector<Stage> stages;
  stages.reserve(pass.steps);
  for (int step = 0; step < pass.steps; ++step)
    stages.emplace_back(layers, shared, pass.factor[step]);
  double* u = layers.new_layer();

  for (Index at = layers.first(); at < layers.end(); ++at) {
    layers.load(u, pass.in, at);
    shared.load(at);
    layers.forget_prefetches();
    for (int step = 0; step < pass.steps; ++step) {
      layers.prefetch(pass.in, at + 1, step);
      layers.prefetch(pass.out, at - lag * pass.steps, step);
      for (int a = 0; a < pass.stencil.axes && !pass.stencil.uniform; ++a) {
        layers.prefetch(pass.courant[a], at + 1, step);
      }
      u = stages[step].exchange(u, at - lag * step);
    }
    layers.store(u, at - lag * pass.steps);
  }
}

}  // namespace windward::cpu::WINDWARD_ISA
