// Upwind in varying flow, with any boundaries and two moving axes.
//
// A warp streams down a strip, as in strip.cu. Flow may come from either side, so each step holds
// one row back, and a row's Courant numbers are needed again by every step. They wait in a ring in
// shared memory, which asynchronous copies fill ahead of the stream:
//
//   row y  ->  step 1  ->  row y - 1  ->  step 2  ->  row y - 2  -> ...
//                ^                          ^
//   ring:     slot y                   slot y - 1       slot y: the faces between rows y - 1 and y,
//                                                               and those along row y - 1

#include <cuda_pipeline_primitives.h>

#include "backend/cuda/warp.cuh"

namespace windward::cuda {
namespace {

/// How many rows ahead of the stream the ring is filled.
constexpr int lookahead = 2;

/// Each lane reads only what it copied itself, so the ring needs no barrier.
template <int Width>
struct Faces {
  double2 pairs[Width / 2][warp_size];

  __device__ void fetch(const double* from) {
#pragma unroll
    for (int j = 0; j < Width / 2; ++j) {
      __pipeline_memcpy_async(&pairs[j][threadIdx.x], from + 2 * j, sizeof(double2));
    }
  }

  __device__ Run<Width> times(double factor) const {
    Run<Width> c;
#pragma unroll
    for (int j = 0; j < Width / 2; ++j) {
      const double2 pair = pairs[j][threadIdx.x];
      c[2 * j] = factor * pair.x;
      c[2 * j + 1] = factor * pair.y;
    }
    return c;
  }
};

template <int Width>
struct Slot {
  Faces<Width> along;
  Faces<Width> between;
};

/// A row that a step holds back, and the flux that entered it from the row before.
template <int Width>
struct HeldRow {
  Run<Width> q;
  Run<Width> entered;

  /// Replaces the next row, `u`, with this one a step later.
  __device__ void exchange(Run<Width>& u, const Run<Width>& along, const Run<Width>& between) {
    std::array<double, Width + 1> flux;
    const double left = from_left_lane(q[Width - 1]);
#pragma unroll
    for (int j = 0; j < Width; ++j) flux[j] = upwind_flux(along[j], j > 0 ? q[j - 1] : left, q[j]);
    flux[Width] = from_right_lane(flux[0]);
#pragma unroll
    for (int j = 0; j < Width; ++j) {
      const double leaves = upwind_flux(between[j], q[j], u[j]);
      const double m = drained_cell(drained_cell(q[j], flux[j], flux[j + 1]), entered[j], leaves);
      q[j] = u[j];
      entered[j] = leaves;
      u[j] = m;
    }
  }
};

/// With Edge, cells outside the domain are set to the inflow value before every step.
template <int Width, int Depth, bool Edge>
__device__ void stream_down(const Strips::Task& task, const Pass& pass, Slot<Width>* ring) {
  constexpr int slots = Depth + lookahead;
  const Index pitch = pass.stride[1];
  const Index start = pass.offset({task.x, task.y, task.z});
  const int end = task.rows + Depth;
  // The rows of the arrays and of the domain, counted from the first row stored.
  const auto relative = [&](Index y) {
    return static_cast<int>(max(min(y - task.y, Index{end}), Index{-2 * Depth}));
  };
  const int2 present{relative(0), relative(pass.extent[1]) - 1};
  const int2 inside{relative(pass.bounds.lo[1]), relative(pass.bounds.hi[1])};
  const unsigned inside_columns = cells_within<Width>(task.x, pass.bounds.lo[0], pass.bounds.hi[0]);

  const auto row = [&](int y) { return start + max(min(y, present.y), present.x) * pitch; };
  const auto fetch = [&](int y, Slot<Width>& slot) {
    slot.along.fetch(pass.courant[0] + row(y - 1));
    slot.between.fetch(pass.courant[1] + row(y));
    __pipeline_commit();
    return load_run<Width>(pass.in + row(y));
  };

  std::array<HeldRow<Width>, Depth> held{};
  std::array<Run<Width>, lookahead> next;
#pragma unroll
  for (int r = 0; r < lookahead; ++r) next[r] = fetch(r - Depth, ring[r]);

  int newest = 0;
  for (int first = -Depth; first < end; first += lookahead) {
#pragma unroll
    for (int r = 0; r < lookahead; ++r) {
      const int y = first + r;
      Run<Width> u = next[r];
      next[r] = fetch(y + lookahead, ring[(newest + lookahead) % slots]);
      __pipeline_wait_prior(lookahead);
#pragma unroll
      for (int step = 0; step < Depth; ++step) {
        if constexpr (Edge) {
          const unsigned kept = y - step >= inside.x && y - step < inside.y ? inside_columns : 0;
#pragma unroll
          for (int j = 0; j < Width; ++j) u[j] = kept >> j & 1 ? u[j] : pass.stencil.inflow;
        }
        const Slot<Width>& slot = ring[newest - step + (newest < step ? slots : 0)];
        held[step].exchange(u, slot.along.times(pass.factor[step]),
                            slot.between.times(pass.factor[step]));
      }
      if (y >= Depth && y < end) store_run(pass.out + start + (y - Depth) * pitch, u, task.stored);
      newest = newest + 1 == slots ? 0 : newest + 1;
    }
  }
}

template <int Width, int Depth>
__global__ void __launch_bounds__(warp_size)
    advance_varying(Strips strips, const __grid_constant__ Pass pass) {
  __shared__ Slot<Width> ring[Depth + lookahead];
  const Strips::Task task = strips.task<Width>();
  const Box& bounds = pass.bounds;
  const bool near_edge = task.x < bounds.lo[0] || task.x + Width > bounds.hi[0] ||
                         task.y - Depth < bounds.lo[1] || task.y + task.rows + Depth > bounds.hi[1];
  if (__any_sync(~0U, near_edge)) {
    stream_down<Width, Depth, true>(task, pass, ring);
  } else {
    stream_down<Width, Depth, false>(task, pass, ring);
  }
  __pipeline_wait_prior(0);
}

template <int Width, int Depth>
void launch_varying(const Pass& pass, const Launch& launch) {
  static_assert(Depth <= most_factors);
  const auto kernel = advance_varying<Width, Depth>;
  const Strips strips =
      Strips::cover(pass.target, warp_size * Width, pass.stencil.reach.times(Depth),
                    resident_blocks(kernel, warp_size, 0, launch));
  kernel<<<strips.count(pass.target), warp_size, 0, launch.stream>>>(strips, pass);
}

using VaryingDepths = Depths<8, 4, 2>;

}  // namespace

const FusedKernel varying_kernel{
    "varying strip", "a warp streams down a strip 128 cells wide", VaryingDepths::at_most,
    [](const Pass& pass, const Launch& launch) {
      VaryingDepths::with(pass.steps,
                          [&](auto depth) { launch_varying<4, depth()>(pass, launch); });
    }};

}  // namespace windward::cuda
