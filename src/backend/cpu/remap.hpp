#pragma once

// Runs the plain kernel of the remap (../sweep.hpp) on a core, a vector of cells along x at a time.

#include "backend/cpu/lanes.hpp"
#include "backend/sweep.hpp"

namespace windward::cpu::WINDWARD_ISA {

/// Calls `work(first)` for runs of `length` that cover a range, which is no shorter. The last may
/// overlap the one before it.
template <class Work>
WINDWARD_CELL void for_each_run(Index lo, Index hi, Index length, Work work) {
  for (Index first = lo; first < hi; first += length) work(std::min(first, hi - length));
}

[[gnu::flatten]] inline void start_box(const Pass& pass, const FirstAir start, const Box& box) {
  for_each_cell(box.with(0, 0, 1), [&](const Index3& row) {
    const Index offset = pass.offset(row);
    if (box.extent(0) < lane_count) {
      for (Index x = box.lo[0]; x < box.hi[0]; ++x) start.fill<double>(offset + x, row[1]);
      return;
    }
    for_each_run(box.lo[0], box.hi[0], lane_count,
                 [&](Index x) { start.fill<Lanes>(offset + x, row[1]); });
  });
}

template <Scheme S, bool Long>
[[gnu::noinline, gnu::flatten]] void sweep_singly(const Pass& pass, const Sweep& sweep,
                                                  const Box& box) {
  for_each_cell(box, [&](const Index3& cell) {
    sweep_cell<S, Long>(sweep, pass.offset(cell), cell[sweep.axis], cell[1]);
  });
}

/// `Across` the vectors, all lanes meet an edge together, and neighbouring rows share their faces.
template <Scheme S, bool Long, bool Across>
[[gnu::noinline, gnu::flatten]] void sweep_box_of(const Pass& pass, const Sweep sweep,
                                                  const Box& box) {
  constexpr int count = Across ? 4 : 1;
  const int axis = sweep.axis;
  Box vectors = Across ? box : box.intersect(box.with(0, sweep.lo + reach_of(S), sweep.hi - reach_of(S)));
  if (vectors.extent(0) < lane_count || vectors.extent(axis) < count) vectors = {};
  for (const Box& rest : subtract(box, vectors)) sweep_singly<S, Long>(pass, sweep, rest);
  if (vectors.empty()) return;

  Index3 shape{lane_count, 1, 1};
  shape[axis] *= count;
  for_each_run(vectors.lo[2], vectors.hi[2], shape[2], [&](Index z) {
    for_each_run(vectors.lo[1], vectors.hi[1], shape[1], [&](Index y) {
      for_each_run(vectors.lo[0], vectors.hi[0], shape[0], [&](Index x) {
        const Index3 cell{x, y, z};
        if (!sweep_run<S, Long, count, Lanes, Across>(sweep, pass.offset(cell), cell[axis], y))
          sweep_singly<S, Long>(pass, sweep, Box{{}, shape}.shifted(cell));
      });
    });
  });
}

inline void remap_block(const Pass& pass) {
  const PlainStep step = PlainStep::of(pass);
  start_box(pass, step.start.first, step.start.second);
  for (const auto& part : step.sweeps) {
    with_scheme(pass.stencil, [&](auto scheme) {
      with_constant<false, true>(part.first.is_long, [&](auto is_long) {
        with_constant<false, true>(part.first.axis > 0, [&](auto across) {
          sweep_box_of<scheme(), is_long(), across()>(pass, part.first, part.second);
        });
      });
    });
  }
}

/// With one or two moving axes it goes in bands of rows. Those all use the first rows of the
/// scratch arrays, which so stay in cache.
inline void advance_remap(const Pass& pass, double* /*workspace*/) {
  if (pass.stencil.axes == 3) return remap_block(pass);
  const Index rows = std::max<Index>((1 << 15) / pass.stride[1], 32);
  for_each_block(pass.target, {unbounded, rows, 1}, [&](const Box& band) {
    Pass part = pass.only(band);
    const Index first_row = pass.offset({0, band.lo[1] - pass.stencil.reach.below[1], band.lo[2]});
    for (double*& array : part.scratch) array -= first_row;
    remap_block(part);
  });
}

}  // namespace windward::cpu::WINDWARD_ISA
