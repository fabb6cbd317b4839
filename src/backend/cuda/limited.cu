// The limited schemes in uniform flow with two moving axes: both sweeps of several steps in one
// pass.
//
// A warp streams down a strip, as in strip.cu. The sweep along the row uses shuffles. The sweep
// down the strip needs the row after, so each step holds one row back:
//
//   row y  ->  sweep along x  ->  sweep along y  ->  row y - 1, a step later  -> ...
//                                    ^    |
//                     row y - 1, the rise into it, and what entered it

#include "backend/cuda/warp.cuh"

namespace windward::cuda {
namespace {

template <Scheme S, int Width>
__device__ void sweep_along(Run<Width>& u, double speed) {
  std::array<double, Width + 1> rise;
  rise[0] = u[0] - from_left_lane(u[Width - 1]);
#pragma unroll
  for (int j = 1; j < Width; ++j) rise[j] = u[j] - u[j - 1];
  rise[Width] = from_right_lane(rise[0]);

  std::array<double, Width + 1> face;
#pragma unroll
  for (int j = Width - 1; j >= 0; --j) face[j + 1] = leaving<S>(speed, u[j], rise[j], rise[j + 1]);
  face[0] = from_left_lane(face[Width]);
#pragma unroll
  for (int j = 0; j < Width; ++j) u[j] = swept_cell(speed, u[j], face[j], face[j + 1]);
}

/// One column's state in the sweep down the strip.
struct HeldCell {
  double q;
  double rise;
  double entered;

  /// Takes the next cell of the column, and gives back this one, swept.
  template <Scheme S>
  __device__ double exchange(double next, double speed) {
    const double rise_out = next - q;
    const double leaves = leaving<S>(speed, q, rise, rise_out);
    const double swept = swept_cell(speed, q, entered, leaves);
    *this = {next, rise_out, leaves};
    return swept;
  }
};

template <Scheme S, int Width, int Depth, int Unroll>
__global__ void __launch_bounds__(warp_size)
    advance_limited(Strips strips, Index3 stride, Weights<double> w, const double* __restrict__ in,
                    double* __restrict__ out) {
  const Strips::Task task = strips.task<Width>();
  const Index start = task.x + task.y * stride[1] + task.z * stride[2];
  const int end = task.rows + Depth;
  const auto load = [&](int y) {
    return load_run<Width>(in + start + min(y, end - 1) * stride[1]);
  };

  std::array<std::array<HeldCell, Width>, Depth> held{};
  std::array<Run<Width>, Unroll> next;
#pragma unroll
  for (int r = 0; r < Unroll; ++r) next[r] = load(r - 2 * Depth);

  for (int first = -2 * Depth; first < end; first += Unroll) {
    std::array<Run<Width>, Unroll> u = next;
#pragma unroll
    for (int r = 0; r < Unroll; ++r) next[r] = load(first + Unroll + r);
#pragma unroll
    for (int step = 0; step < Depth; ++step) {
#pragma unroll
      for (int r = 0; r < Unroll; ++r) {
        sweep_along<S, Width>(u[r], w.moves[0]);
#pragma unroll
        for (int j = 0; j < Width; ++j) {
          u[r][j] = held[step][j].template exchange<S>(u[r][j], w.moves[1]);
        }
      }
    }
#pragma unroll
    for (int r = 0; r < Unroll; ++r) {
      const int y = first + r - Depth;
      if (y >= 0 && y < task.rows) store_run(out + start + y * stride[1], u[r], task.stored);
    }
  }
}

template <Scheme S, int Width, int Depth, int Unroll>
void launch_limited(const Pass& pass, const Launch& launch) {
  const auto kernel = advance_limited<S, Width, Depth, Unroll>;
  const Strips strips =
      Strips::cover(pass.target, warp_size * Width, pass.stencil.reach.times(Depth),
                    resident_blocks(kernel, warp_size, 0, launch));
  kernel<<<strips.count(pass.target), warp_size, 0, launch.stream>>>(
      strips, pass.stride, pass.stencil.weights, pass.in, pass.out);
}

using LimitedDepths = Depths<4, 1>;

void launch_any_limited(const Pass& pass, const Launch& launch) {
  with_limiter(pass.stencil, [&](auto limiter) {
    LimitedDepths::with(pass.steps, [&](auto depth) {
      launch_limited<decltype(limiter)::value, 4, depth(), 2>(pass, launch);
    });
  });
}

}  // namespace

const FusedKernel limited_kernel{"limited strip", "a warp streams down a strip 128 cells wide",
                                 LimitedDepths::at_most, launch_any_limited};

}  // namespace windward::cuda
