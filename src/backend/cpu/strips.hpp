#pragma once

// Uniform upwind, many steps per pass, at close to the speed of the vector units.
//
// A strip of the tile streams through a few rows of workspace. Those rows are swept left to right
// again and again, and each sweep takes them `Levels` steps further in registers:
//
//        from the rows before: from_row[level]         (second-level cache)
//                                    |
//    before[level][row] ->   Rows x Levels updates   ->   to the next vector   (registers)
//                                    |
//        to the rows after:    from_row[level]
//
// What enters at a strip's upwind edges is wrong, and spoils one more cell with each step, so a
// strip starts `steps` cells upwind of those it stores.

#include <algorithm>
#include <array>

#include "backend/cpu/kernels.hpp"
#include "backend/cpu/lanes.hpp"

namespace windward::cpu::WINDWARD_ISA {

template <int Axes>
class Strip {
 public:
  static constexpr Blocking blocking = strip_blocking(Axes);
  /// Rows and steps held in registers at once.
  static constexpr int rows = 4;
  static constexpr int levels = register_count == 32 ? 4 : 2;

  Strip(const Pass& pass, double* workspace)
      : pass_(pass),
        work_(workspace),
        from_row_(work_ + rows * pitch),
        from_plane_(from_row_ + blocking.depth * pitch) {
    weights_.stays = Lanes::all(pass.stencil.weights.stays);
    for (int a = 0; a < Axes; ++a) weights_.moves[a] = Lanes::all(pass.stencil.weights.moves[a]);
  }

  template <int Rows>
  void advance(const Box& target) {
    const Box box = target.grown(pass_.stencil.reach.times(pass_.steps));
    const Index width = box.extent(0);
    for (Index z = box.lo[2]; z < box.hi[2]; ++z) {
      for (Index y = box.lo[1]; y < box.hi[1]; y += Rows) {
        const Index count = std::min<Index>(Rows, box.hi[1] - y);
        const double* in = pass_.in + pass_.offset({box.lo[0], y, z});
        for (Index k = 0; k < count; ++k) {
          copy_cells(in + k * pass_.stride[1], width, work_ + k * pitch);
        }
        // Near the upwind edges, only the first levels are right, or needed.
        Index steps = pass_.steps;
        if (Axes >= 2) steps = std::min(steps, y - box.lo[1] + Rows);
        if (Axes == 3) steps = std::min(steps, z - box.lo[2] + 1);
        sweep_all<Rows>(steps, width, y - box.lo[1]);

        if (z < target.lo[2]) continue;
        double* out = pass_.out + pass_.offset({target.lo[0], y, z});
        for (Index k = std::max<Index>(target.lo[1] - y, 0); k < count; ++k) {
          copy_cells(work_ + k * pitch + pass_.steps, target.extent(0), out + k * pass_.stride[1]);
        }
      }
    }
  }

 private:
  static constexpr Index pitch = round_up(blocking.shape[0] + blocking.depth, 8) + 8;
  static constexpr Index plane_rows = Axes == 3 ? blocking.shape[1] + blocking.depth + rows : 0;
  static_assert((rows + blocking.depth * (1 + plane_rows)) * pitch <= workspace_size);

  template <int Rows>
  void sweep_all(Index steps, Index width, Index row) {
    Index level = 0;
    for (; level + levels <= steps; level += levels) sweep<Rows, levels>(level, width, row);
    for (; level < steps; ++level) sweep<Rows, 1>(level, width, row);
  }

  template <int Rows, int Levels>
  [[gnu::noinline]] void sweep(Index first_level, Index width, Index row) {
    const Weights<Lanes> w = weights_;
    double* const work = work_;
    double* const from_row = from_row_ + first_level * pitch;
    double* const from_plane = from_plane_ + (first_level * plane_rows + row) * pitch;
    std::array<std::array<Lanes, Rows>, Levels> before{};

    for (Index x = first_level / lane_count * lane_count; x < width; x += lane_count) {
      std::array<Lanes, Rows> u;
#pragma GCC unroll 8
      for (int k = 0; k < Rows; ++k) u[k] = Lanes::load(work + k * pitch + x);
#pragma GCC unroll 8
      for (int level = 0; level < Levels; ++level) {
        Lanes up{};
        if constexpr (Axes >= 2) up = Lanes::load(from_row + level * pitch + x);
#pragma GCC unroll 8
        for (int k = 0; k < Rows; ++k) {
          const Lanes q = u[k];
          const Lanes left = left_of(q, before[level][k]);
          if constexpr (Axes == 1) {
            u[k] = upwind_cell<1>(w, q, {}, handed_on<1>(w, left));
          } else if constexpr (Axes == 2) {
            u[k] = upwind_cell<2>(w, q, {left}, handed_on<2>(w, up));
          } else {
            double* const back = from_plane + (level * plane_rows + k) * pitch + x;
            u[k] = upwind_cell<3>(w, q, {left, up}, handed_on<3>(w, Lanes::load(back)));
            q.store(back);
          }
          before[level][k] = up = q;
        }
        if constexpr (Axes >= 2) up.store(from_row + level * pitch + x);
      }
#pragma GCC unroll 8
      for (int k = 0; k < Rows; ++k) u[k].store(work + k * pitch + x);
    }
  }

  Weights<Lanes> weights_{};
  const Pass& pass_;
  double* work_;
  /// For each level, the last row swept and the last plane swept.
  double* from_row_;
  double* from_plane_;
};

template <int Axes>
void advance_strips(const Pass& pass, double* workspace) {
  Strip<Axes> strip(pass, workspace);
  constexpr int rows = Strip<Axes>::rows;
  Index3 shape = Strip<Axes>::blocking.shape;
  // Rows that do not touch each other are taken a few at a time, in the order they lie in memory.
  if (Axes == 1) shape[1] = rows;
  for_each_block(pass.target, shape, [&](const Box& block) {
    if (Axes == 1 && block.extent(1) == 1) {
      strip.template advance<1>(block);
    } else {
      strip.template advance<rows>(block);
    }
  });
}

}  // namespace windward::cpu::WINDWARD_ISA
