// Runs the plain kernel of the remap (../sweep.hpp), with a launch for each sweep. There is no
// shared memory; neighbours meet in the cache.

#include "backend/cuda/warp.cuh"
#include "backend/sweep.hpp"

namespace windward::cuda {
namespace {

constexpr int warps = 4;

/// Cuts a box into bricks, and gives one to each warp. The warps of a block follow each other
/// `along` an axis.
struct Bricks {
  Box box;
  Index3 stride;
  int3 brick, step;
  /// Blocks are numbered along x alone, since the other dimensions of a grid end at 65,535.
  uint3 blocks;

  static Bricks of(const Pass& pass, const Box& box, const Index3& brick, int along) {
    Index3 step{};
    step[along] = brick[along];
    const auto count = [&](int a) {
      return static_cast<unsigned>(divide_up(box.extent(a), brick[a] + (warps - 1) * step[a]));
    };
    const auto narrow = [](const Index3& v) { return make_int3(v[0], v[1], v[2]); };
    return {box, pass.stride, narrow(brick), narrow(step), {count(0), count(1), count(2)}};
  }

  [[nodiscard]] unsigned count() const { return blocks.x * blocks.y * blocks.z; }

  /// The calling thread's cell in the first row of its brick, which may lie outside the box. Rows
  /// beside the poles, whose faces are traced furthest, may be asked to go first.
  __device__ Index3 cell(bool ends_first = false) const {
    const unsigned row = blockIdx.x / blocks.x;
    unsigned y = row / blocks.z;
    if (ends_first) y = y % 2 == 0 ? y / 2 : blocks.y - 1 - y / 2;
    const auto place = [](unsigned block, int size, int step) {
      return Index{block} * (size + (warps - 1) * step) + static_cast<int>(threadIdx.y) * step;
    };
    return {box.lo[0] + place(blockIdx.x % blocks.x, brick.x, step.x) + threadIdx.x,
            box.lo[1] + place(y, brick.y, step.y), box.lo[2] + place(row % blocks.z, brick.z, step.z)};
  }
  __device__ bool holds(const Index3& cell) const {
    return cell[0] < box.hi[0] && cell[1] < box.hi[1] && cell[2] < box.hi[2];
  }
  __device__ Index offset(const Index3& cell) const {
    return cell[0] + cell[1] * stride[1] + cell[2] * stride[2];
  }
};

constexpr int start_rows = 4;

__global__ void __launch_bounds__(warps* warp_size)
    start_cells(const __grid_constant__ Bricks bricks, const __grid_constant__ FirstAir start) {
  const Index3 first = bricks.cell();
  if (!bricks.holds(first)) return;
  // All are read before any is stored, so that their reads overlap.
  const auto row = [&](int r) { return min(first[1] + r, bricks.box.hi[1] - 1); };
  const auto offset = [&](int r) { return bricks.offset({first[0], row(r), first[2]}); };
  const auto cells = each<start_rows>([&](int r) { return start.cell<double>(offset(r), row(r)); });
#pragma unroll
  for (int r = 0; r < start_rows; ++r) start.put(offset(r), cells[r]);
}

/// A thread takes the face below its cell, and has the one above from the next lane. So the last
/// lane has no cell.
template <Scheme S, bool Long>
__global__ void __launch_bounds__(warps* warp_size, 8)
    sweep_rows(const __grid_constant__ Bricks bricks, const __grid_constant__ Sweep sweep) {
  const Index3 cell = bricks.cell(Long);
  if (!bricks.holds({cell[0] - threadIdx.x, cell[1], cell[2]})) return;
  const Index3 face{min(cell[0], bricks.box.hi[0]), cell[1], cell[2]};
  const Line<double, true> line(sweep, bricks.offset(face), face[0]);
  const Departure<double> low = traced<Long>(line, 0);
  const double below = crossing<S, Long>(line, 0, low, sweep.keeps_sign);
  const Departure<double> high{1 + (Long ? __shfl_down_sync(~0U, low.face, 1) : 0), from_right_lane(low.flux)};
  const double above = from_right_lane(below);
  if (threadIdx.x + 1 < warp_size && cell[0] < bricks.box.hi[0])
    put(sweep, bricks.offset(cell), cell[1], 0, arrived(line, low, high, {below, above}));
}

/// A thread takes a stretch of cells along y or z, and its neighbours in the warp read neighbouring
/// cells.
constexpr int stretch = 4;

template <Scheme S, bool Long>
__global__ void __launch_bounds__(warps* warp_size, 4)
    sweep_columns(const __grid_constant__ Bricks bricks, const __grid_constant__ Sweep sweep) {
  const Index3 cell = bricks.cell();
  if (!bricks.holds(cell)) return;
  const Index place = sweep.axis == 1 ? cell[1] : cell[2];
  const Index count = min(bricks.box.hi[sweep.axis] - place, Index{stretch});
  const Index offset = bricks.offset(cell);
  if (count == stretch &&
      (sweep.is_clear(place, stretch, reach_of(S))
           ? sweep_stretch<S, Long, stretch, double, false>(sweep, offset, place, cell[1])
           : sweep_stretch<S, Long, stretch, double, true>(sweep, offset, place, cell[1])))
    return;
  sweep_cells<S, Long>(sweep, offset, place, cell[1], static_cast<int>(count));
}

}  // namespace

void launch_remap(const Pass& pass, const Launch& launch) {
  const auto run = [&](auto kernel, const auto& part, const Index3& brick, int along) {
    const Bricks bricks = Bricks::of(pass, part.second, brick, along);
    kernel<<<bricks.count(), dim3(warp_size, warps), 0, launch.stream>>>(bricks, part.first);
  };
  const PlainStep step = PlainStep::of(pass);
  run(start_cells, step.start, {warp_size, start_rows, 1}, 0);
  for (const auto& part : step.sweeps) {
    const int axis = part.first.axis;
    Index3 brick{axis == 0 ? warp_size - 1 : warp_size, 1, 1};
    if (axis > 0) brick[axis] = stretch;
    with_scheme(pass.stencil, [&](auto scheme) {
      with_constant<false, true>(part.first.is_long, [&](auto is_long) {
        run(axis == 0 ? sweep_rows<scheme(), is_long()> : sweep_columns<scheme(), is_long()>, part, brick, axis);
      });
    });
  }
}

}  // namespace windward::cuda
