// Upwind in varying flow, with any boundaries and two moving axes.
//
// A warp streams down a strip, as in strip.cu. Flow may come from either side, so each step holds
// one row back, and a row's Courant numbers are needed again by every step. They wait in
// registers too:
//
//   row y  ->  step 1  ->  row y - 1  ->  step 2  ->  row y - 2  -> ...
//                ^                          ^
//   faces:    slot y                   slot y - 1       slot y: the faces between rows y - 1 and y,
//                                                               and those along row y - 1
//
// Cells beyond a wall or an open edge are loaded as the inflow value, and then kept as they are by
// multiplying their change by zero. That costs nothing, as it turns a subtraction into an FMA.
#include "backend/cuda/row_queue.cuh"

namespace windward::cuda {
namespace {

constexpr int width = 2;
using Pair = Run<width>;

struct Faces {
  Pair along;
  Pair between;
};

/// A row that a step holds back, and the flux that entered it from the row before.
struct HeldRow {
  Pair q;
  Pair entered;

  /// Replaces the next row, `u`, with this one a step later. `column` and `row` are 1 inside the
  /// domain and 0 outside.
  __device__ void exchange(Pair& u, const Faces& c, const Pair& column, double row) {
    std::array<double, width + 1> flux;
    flux[0] = upwind_flux(c.along[0], from_left_lane(q[1]), q[0]);
    flux[1] = upwind_flux(c.along[1], q[0], q[1]);
    flux[2] = from_right_lane(flux[0]);
#pragma unroll
    for (int j = 0; j < width; ++j) {
      const double leaves = upwind_flux(c.between[j], q[j], u[j]);
      const double m = fma(-column[j], flux[j + 1] - flux[j], q[j]);
      q[j] = u[j];
      u[j] = fma(-row, leaves - entered[j], m);
      entered[j] = leaves;
    }
  }
};

/// `Rows` go through together, to hide each other's latency. Without `Scaled`, every factor is 1.
template <int Depth, int Rows, bool Scaled>
__global__ void __launch_bounds__(warp_size)
    advance_varying(Strips strips, const __grid_constant__ Pass pass) {
  const Strips::Task task = strips.task<width>();
  const Index pitch = pass.stride[1];
  const Index start = pass.offset({task.x, task.y, task.z});
  const int end = task.rows + Depth;

  // The rows of the arrays and of the domain, counted from the first row stored.
  const auto relative = [&](Index y) {
    return static_cast<int>(max(min(y - task.y, Index{end}), Index{-2 * Depth}));
  };
  const int2 present{relative(0), relative(pass.extent[1]) - 1};
  const int2 inside{relative(pass.bounds.lo[1]), relative(pass.bounds.hi[1])};
  const unsigned columns = cells_within<width>(task.x, pass.bounds.lo[0], pass.bounds.hi[0]);
  const Pair column{columns & 1 ? 1.0 : 0.0, columns & 2 ? 1.0 : 0.0};

  constexpr int ahead = 3;
  __shared__ RowQueue<width, 3 * Rows, ahead> queue;
  const auto request = [&](int y) {
    const auto row = [&](int r) { return start + max(min(r, present.y), present.x) * pitch; };
    std::array<const double*, 3 * Rows> rows;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      rows[3 * r] = pass.in + row(y + r);
      rows[3 * r + 1] = pass.courant[0] + row(y + r - 1);
      rows[3 * r + 2] = pass.courant[1] + row(y + r);
    }
    queue.request((y + Depth) / Rows, rows);
  };
  for (int i = 0; i < ahead; ++i) request(i * Rows - Depth);

  const auto within = [&](int y) { return y >= inside.x && y < inside.y; };
  std::array<Faces, Depth + Rows - 1> faces{};  // oldest first
  std::array<HeldRow, Depth> held{};
  const auto advance_rows = [&](int y, auto near_edge) {
    request(y + ahead * Rows);
    const auto loaded = queue.take((y + Depth) / Rows);
    std::array<Pair, Rows> u;
#pragma unroll
    for (int i = 0; i < Depth - 1; ++i) faces[i] = faces[i + Rows];
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      faces[Depth - 1 + r] = {loaded[3 * r + 1], loaded[3 * r + 2]};
#pragma unroll
      for (int j = 0; j < width; ++j) {
        u[r][j] = (!near_edge || within(y + r)) && (columns >> j & 1) ? loaded[3 * r][j]
                                                                      : pass.stencil.inflow;
      }
    }
#pragma unroll
    for (int step = 0; step < Depth; ++step) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        Faces c = faces[Depth - 1 + r - step];
        if constexpr (Scaled) {
          const double f = pass.factor[step];
          c = {{f * c.along[0], f * c.along[1]}, {f * c.between[0], f * c.between[1]}};
        }
        held[step].exchange(u[r], c, column, !near_edge || within(y + r - step - 1) ? 1.0 : 0.0);
      }
    }
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (y + r >= Depth && y + r < end)
        store_run(pass.out + start + (y + r - Depth) * pitch, u[r], task.stored);
    }
  };
  int y = -Depth;
  while (y < end) {
    const int clear_until = within(y - Depth) ? min(end, inside.y - Rows) : y;
#pragma unroll 1
    for (; y < clear_until; y += Rows) advance_rows(y, std::false_type{});
    if (y < end) advance_rows(y, std::true_type{});
    y += Rows;
  }
  queue.drain();
}

template <int Depth, int Rows>
void launch_varying(const Pass& pass, const Launch& launch) {
  static_assert(Depth <= most_factors);
  const bool scaled = std::count(pass.factor.begin(), pass.factor.begin() + Depth, 1.0) < Depth;
  const auto kernel =
      scaled ? advance_varying<Depth, Rows, true> : advance_varying<Depth, Rows, false>;
  const Strips strips =
      Strips::cover(pass.target, warp_size * width, pass.stencil.reach.times(Depth),
                    resident_blocks(kernel, warp_size, 0, launch));
  kernel<<<strips.count(pass.target), warp_size, 0, launch.stream>>>(strips, pass);
}

using VaryingDepths = Depths<8, 4, 2>;

}  // namespace

const FusedKernel varying_kernel{
    "varying strip", "a warp streams down a strip 64 cells wide", VaryingDepths::at_most,
    [](const Pass& pass, const Launch& launch) {
      VaryingDepths::with(pass.steps,
                          [&](auto depth) { launch_varying<depth(), 2>(pass, launch); });
    }};

}  // namespace windward::cuda
