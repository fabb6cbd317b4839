#pragma once

// Any case, several steps per pass: a box and its halo are copied into cache, stepped there by the
// one-step updates while the valid region shrinks, and copied back.

#include <algorithm>
#include <utility>

#include "backend/cpu/kernels.hpp"
#include "backend/cpu/lanes.hpp"
#include "backend/one_step.hpp"

namespace windward::cpu::WINDWARD_ISA {

template <bool Edge, class Update>
WINDWARD_CELL void update_cells(const Update& update, Index row, Index first, Index end, Index y,
                                Index z) {
#pragma GCC ivdep
  for (Index x = first; x < end; ++x) update(row + x, {x, y, z}, NearEdge<Edge>{});
}

/// Updates one row of a box.
template <class Update>
[[gnu::noinline]] void update_row(const Pass& pass, const Box& box, Index y, Index z,
                                  const Update update) {
  const Index row = pass.offset({0, y, z});
  const Box clear = clear_of_edges(pass).intersect(box);
  Index first = box.lo[0];
  Index end = box.lo[0];
  if (clear.contains({clear.lo[0], y, z})) {
    first = clear.lo[0];
    end = clear.hi[0];
  }
  update_cells<false>(update, row, first, end, y, z);
  if (pass.stencil.uniform) return;
  for (const auto& [from, to] : {std::array{box.lo[0], first}, std::array{end, box.hi[0]}}) {
    update_cells<true>(update, row, from, to, y, z);
  }
}

inline void step_serially(const Pass& pass) {
  one_step(pass, [&](const Box& box, const auto& update) {
    for (Index z = box.lo[2]; z < box.hi[2]; ++z) {
      for (Index y = box.lo[1]; y < box.hi[1]; ++y) update_row(pass, box, y, z, update);
    }
  });
}

inline void plain_step(const Pass& pass) {
  one_step(pass, [&](const Box& box, const auto& update) {
#pragma omp for collapse(2) schedule(static)
    for (Index z = box.lo[2]; z < box.hi[2]; ++z) {
      for (Index y = box.lo[1]; y < box.hi[1]; ++y) update_row(pass, box, y, z, update);
    }
  });
}

/// Copies a box between arrays with different strides.
inline void copy_rows(double* to, const Index3& to_stride, const double* from,
                      const Index3& from_stride, const Index3& extent) {
  copy_block(to, from, {extent, 0, 0, from_stride, to_stride});
}

inline void advance_box(const Pass& pass, const Box& target, double* workspace) {
  const Stencil& stencil = pass.stencil;
  const Box held =
      target.grown(stencil.reach.times(pass.steps)).intersect(pass.bounds.grown(stencil.reach));
  const Index3 to_local{-held.lo[0], -held.lo[1], -held.lo[2]};
  const Index pitch = round_up(held.extent(0), 8) | 8;

  Pass local = pass;
  local.extent = held.extents();
  local.stride = {1, pitch, pitch * held.extent(1)};
  local.bounds = pass.bounds.shifted(to_local);
  const auto new_array = [&] {
    return std::exchange(workspace, workspace + local.stride[2] * held.extent(2));
  };
  const auto copy_of = [&](const double* array) {
    double* const copy = new_array();
    copy_rows(copy, local.stride, array + pass.offset(held.lo), pass.stride, local.extent);
    return copy;
  };
  std::array<double*, 2> field{copy_of(pass.in), new_array()};
  for (int a = 0; a < stencil.axes && !stencil.uniform; ++a) {
    local.courant[a] = copy_of(pass.courant[a]);
  }
  for (int i = 0; i < stencil.sweep_arrays(); ++i) local.scratch[i] = new_array();

  for (int step = 0; step < pass.steps; ++step) {
    const Reach still_needed = stencil.reach.times(pass.steps - 1 - step);
    local.target = target.grown(still_needed).intersect(pass.bounds).shifted(to_local);
    local.factor[0] = pass.factor[step];
    local.in = field[0];
    local.out = field[1];
    step_serially(local);
    std::swap(field[0], field[1]);
  }
  copy_rows(pass.out + pass.offset(target.lo), pass.stride,
            field[0] + local.offset(local.target.lo), local.stride, target.extents());
}

inline void advance_boxes(const Pass& pass, double* workspace) {
  if (pass.steps == 1 && pass.stencil.sweep_arrays() == 0) return step_serially(pass);
  for_each_block(pass.target, box_blocking(pass.stencil).shape,
                 [&](const Box& block) { advance_box(pass, block, workspace); });
}

}  // namespace windward::cpu::WINDWARD_ISA
