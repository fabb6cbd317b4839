// Uniform upwind with two moving axes.
//
// A warp streams down a strip. Each row that it loads passes through all the steps of the pass, in
// registers, before it is stored:
//
//   row y  ->  step 1  ->  step 2  -> ... ->  step Depth  ->  row y, Depth steps later
//               ^  |        ^  |               ^  |
//             handed[0]   handed[1]       handed[Depth - 1]      from row y - 1, to row y + 1
//
// Along the row, a lane gets its left neighbour by a shuffle. A strip starts Depth cells upwind of
// those it stores, on both axes.

#include "backend/cuda/row_queue.cuh"

namespace windward::cuda {
namespace {

/// Rows go through together, so that one's arithmetic hides the other's shuffles.
template <int Width, int Depth, int Rows>
__global__ void __launch_bounds__(warp_size)
    advance_strips(Strips strips, Index3 stride, Weights<double> w, const double* __restrict__ in,
                   double* __restrict__ out) {
  const Strips::Task task = strips.task<Width>();
  const Index start = task.x + task.y * stride[1] + task.z * stride[2];
  constexpr int ahead = 2;
  __shared__ RowQueue<Width, Rows, ahead> queue;
  const auto request = [&](int y) {
    std::array<const double*, Rows> rows;
#pragma unroll
    for (int r = 0; r < Rows; ++r) rows[r] = in + start + min(y + r, task.rows - 1) * stride[1];
    queue.request((y + Depth) / Rows, rows);
  };
  for (int i = 0; i < ahead; ++i) request(i * Rows - Depth);

  std::array<Run<Width>, Depth> handed{};
  const auto advance_rows = [&](int y, auto filling) {
    request(y + ahead * Rows);
    std::array<Run<Width>, Rows> u = queue.take((y + Depth) / Rows);
#pragma unroll
    for (int step = 0; step < Depth; ++step) {
      // Row n of the strip is wrong after n steps, and need go no further.
      if (filling && step % 4 == 0 && step >= y + Depth + Rows) break;
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        const double left = from_left_lane(u[r][Width - 1]);
#pragma unroll
        for (int j = Width - 1; j >= 0; --j) {
          const double q = u[r][j];
          u[r][j] = upwind_cell<2>(w, q, {j > 0 ? u[r][j - 1] : left}, handed[step][j]);
          handed[step][j] = handed_on<2>(w, q);
        }
      }
    }
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (!filling && y + r < task.rows)
        store_run(out + start + (y + r) * stride[1], u[r], task.stored);
    }
  };
  static_assert(Depth % Rows == 0);
#pragma unroll 1
  for (int y = -Depth; y < 0; y += Rows) advance_rows(y, std::true_type{});
  for (int y = 0; y < task.rows; y += Rows) advance_rows(y, std::false_type{});
  queue.drain();
}

template <int Width, int Depth, int Rows>
void launch_strips(const Pass& pass, const Launch& launch) {
  const auto kernel = advance_strips<Width, Depth, Rows>;
  const Strips strips =
      Strips::cover(pass.target, warp_size * Width, pass.stencil.reach.times(Depth),
                    resident_blocks(kernel, warp_size, 0, launch));
  kernel<<<strips.count(pass.target), warp_size, 0, launch.stream>>>(
      strips, pass.stride, pass.stencil.weights, pass.in, pass.out);
}

using StripDepths = Depths<24, 16, 8, 4, 2>;

}  // namespace

const FusedKernel strip_kernel{"strip", "a warp streams down a strip 128 cells wide",
                               StripDepths::at_most, [](const Pass& pass, const Launch& launch) {
                                 StripDepths::with(pass.steps, [&](auto depth) {
                                   launch_strips<4, depth(), 2>(pass, launch);
                                 });
                               }};

}  // namespace windward::cuda
