// Runs the plain kernel of the remap (../sweep.hpp): a launch for each sweep, and a thread for each
// short run of cells along it. There is no shared memory; neighbours meet in the cache.

#include "backend/cuda/kernels.hpp"
#include "backend/sweep.hpp"

namespace windward::cuda {
namespace {

constexpr int threads = 128;

/// How the threads of a launch cover a box, each with a run of cells.
struct Cover {
  Box box;
  Index3 stride;
  Index3 run;
  dim3 block;
  /// Blocks are numbered along x alone, since the other dimensions of a grid end at 65,535.
  uint3 blocks;

  static Cover of(const Pass& pass, const Box& box, int axis, int count) {
    Cover cover{box, pass.stride, {1, 1, 1}};
    cover.run[axis] = count;
    const auto runs = [&](int a) { return divide_up(box.extent(a), cover.run[a]); };
    unsigned width = axis == 0 ? threads : 32;
    while (width / 2 >= runs(0)) width /= 2;
    cover.block = axis == 2 ? dim3(width, 1, std::min(threads / width, 64U)) : dim3(width, threads / width);
    cover.blocks = {static_cast<unsigned>(divide_up(runs(0), cover.block.x)),
                    static_cast<unsigned>(divide_up(runs(1), cover.block.y)),
                    static_cast<unsigned>(divide_up(runs(2), cover.block.z))};
    return cover;
  }

  [[nodiscard]] unsigned count() const { return blocks.x * blocks.y * blocks.z; }

  /// The first of the calling thread's run, which may lie outside the box. Rows beside the poles,
  /// whose faces are traced furthest, may be asked to go first.
  __device__ Index3 cell(bool ends_first) const {
    const unsigned row = blockIdx.x / blocks.x;
    const unsigned z = row % blocks.z;
    unsigned y = row / blocks.z;
    if (ends_first) y = y % 2 == 0 ? y / 2 : blocks.y - 1 - y / 2;
    return {box.lo[0] + (Index{blockIdx.x % blocks.x} * blockDim.x + threadIdx.x) * run[0],
            box.lo[1] + (Index{y} * blockDim.y + threadIdx.y) * run[1],
            box.lo[2] + (Index{z} * blockDim.z + threadIdx.z) * run[2]};
  }
  __device__ bool holds(const Index3& cell) const {
    return cell[0] < box.hi[0] && cell[1] < box.hi[1] && cell[2] < box.hi[2];
  }
  __device__ Index offset(const Index3& cell) const {
    return cell[0] + cell[1] * stride[1] + cell[2] * stride[2];
  }
};

__global__ void __launch_bounds__(threads)
    start_cells(const __grid_constant__ Cover cover, const __grid_constant__ FirstAir start) {
  const Index3 cell = cover.cell(false);
  if (cover.holds(cell)) start.fill<double>(cover.offset(cell), cell[1]);
}

/// `Across` the warps, a thread's neighbours in the warp read neighbouring cells whatever its run.
template <bool Across>
constexpr int run_length = Across ? 4 : 2;

template <Scheme S, bool Long, bool Across>
__global__ void __launch_bounds__(threads, 4)
    sweep_cells(const __grid_constant__ Cover cover, const __grid_constant__ Sweep sweep) {
  constexpr int count = run_length<Across>;
  const Index3 cell = cover.cell(Long && !Across);
  if (!cover.holds(cell)) return;
  const Index first = !Across ? cell[0] : sweep.axis == 1 ? cell[1] : cell[2];
  // The last run may overlap the one before it.
  const Index back = max(first + count - cover.box.hi[sweep.axis], Index{0});
  const Index row_step = sweep.axis == 1 ? 1 : 0;
  const bool clear = Across || (first - back >= sweep.lo + reach_of(S) &&
                                first - back + count + reach_of(S) <= sweep.hi);
  if (clear && first - back >= cover.box.lo[sweep.axis] &&
      sweep_run<S, Long, count, double, Across>(sweep, cover.offset(cell) - back * sweep.stride,
                                                first - back, cell[1] - back * row_step))
    return;
#pragma unroll 1
  for (int i = 0; i < count - back; ++i)
    sweep_cell<S, Long>(sweep, cover.offset(cell) + i * sweep.stride, first + i, cell[1] + i * row_step);
}

}  // namespace

void launch_remap(const Pass& pass, const Launch& launch) {
  const PlainStep step = PlainStep::of(pass);
  const Cover all = Cover::of(pass, step.start.second, 0, 1);
  start_cells<<<all.count(), all.block, 0, launch.stream>>>(all, step.start.first);
  for (const auto& part : step.sweeps) {
    const Sweep& sweep = part.first;
    with_scheme(pass.stencil, [&](auto scheme) {
      with_constant<false, true>(sweep.is_long, [&](auto is_long) {
        with_constant<false, true>(sweep.axis > 0, [&](auto across) {
          const Cover cover = Cover::of(pass, part.second, sweep.axis, run_length<across()>);
          sweep_cells<scheme(), is_long(), across()>
              <<<cover.count(), cover.block, 0, launch.stream>>>(cover, sweep);
        });
      });
    });
  }
}

}  // namespace windward::cuda
