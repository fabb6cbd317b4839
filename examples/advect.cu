// The whole idea of Windward on one page, with none of its code: MPI ranks, an OpenMP thread for
// each GPU, halos, an upwind kernel, a sum of products, and a serial check.
//
//     nvcc -std=c++20 -ccbin mpicxx -Xcompiler -fopenmp advect.cu -o advect
//     mpirun --map-by ppr:1:node --bind-to none ./advect [THREADS [FILE]]
//     mpiexec -ppn 1 ./advect [THREADS [FILE]]                              (MPICH)
//
// A bump drifts up and to the right across a periodic grid. Each thread owns a band of rows, and
// needs one more row from the band below: its halo. FILE gets the last field, as raw doubles.

#include <mpi.h>
#include <omp.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

constexpr int nx = 512, ny = 384, steps = 200;
// The shares of a cell that move right and up in one step. The rest stays.
constexpr double cx = 0.4375, cy = 0.3125;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
  std::exit(3);
}

double bump(int i, int j) {
  const double x = (i + 0.5) / nx, y = (j + 0.5) / ny;
  return x * (1 - x) * y * (1 - y);
}

// Fused multiply-adds, written out, round the same on every processor.
__host__ __device__ double upwind(double here, double left, double below) {
  return fma(1 - cx - cy, here, fma(cx, left, cy * below));
}

// One thread for each cell. Row 0 of a band is its halo.
__global__ void advance(const double* q, double* next) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, row = (blockIdx.y + 1) * nx;
  next[row + i] = upwind(q[row + i], q[row + (i + nx - 1) % nx], q[row - nx + i]);
}

// Threads add in any order, so the last bits vary from run to run. Windward's own sums are exact.
__global__ void add_products(const double* a, const double* b, double* sum) {
  const int cell = (blockIdx.y + 1) * nx + blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(sum, a[cell] * b[cell]);
}

// What one processor gets, alone.
std::vector<double> serial(std::vector<double> q) {
  std::vector<double> next(q.size());
  for (int step = 0; step < steps; ++step, q.swap(next)) {
    for (int j = 0; j < ny; ++j) {
      for (int i = 0; i < nx; ++i) {
        next[j * nx + i] =
            upwind(q[j * nx + i], q[j * nx + (i + nx - 1) % nx], q[(j + ny - 1) % ny * nx + i]);
      }
    }
  }
  return q;
}

int main(int argc, char** argv) {
  int level, rank, ranks, gpus;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);  // only thread 0 calls MPI
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  check(cudaGetDeviceCount(&gpus));
  int threads = argc > 1 ? std::atoi(argv[1]) : gpus;
  MPI_Allreduce(MPI_IN_PLACE, &threads, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (threads < 1 || ny % (ranks * threads) != 0) {
    std::fprintf(stderr, "ranks x threads must divide the %d rows\n", ny);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  const int rows = ny / (ranks * threads);
  const size_t row_bytes = nx * sizeof(double);

  std::vector<double> start(nx * ny), field(nx * ny);
  for (int cell = 0; cell < nx * ny; ++cell) start[cell] = bump(cell % nx, cell / nx);
  // Row t is the halo of thread t, and so the top row of the thread before.
  std::vector<double> halos((threads + 1) * nx);
  double sum = 0;

  omp_set_dynamic(0);
#pragma omp parallel num_threads(threads) reduction(+ : sum)
  {
    const int thread = omp_get_thread_num();
    check(cudaSetDevice(thread % gpus));  // all of this thread's CUDA calls now go to that GPU
    const int first = (rank * threads + thread) * rows * nx;
    double *q, *next, *part;
    check(cudaMalloc(&q, (rows + 1) * row_bytes));
    check(cudaMalloc(&next, (rows + 1) * row_bytes));
    check(cudaMalloc(&part, sizeof(double)));
    check(cudaMemcpy(q + nx, &start[first], rows * row_bytes, cudaMemcpyDefault));
    const dim3 blocks(nx / 128, rows);

    for (int step = 0; step < steps; ++step) {
      // Halos pass between threads through host memory, and between ranks by MPI.
      check(cudaMemcpy(&halos[(thread + 1) * nx], q + rows * nx, row_bytes, cudaMemcpyDefault));
#pragma omp barrier
#pragma omp master
      MPI_Sendrecv(&halos[threads * nx], nx, MPI_DOUBLE, (rank + 1) % ranks, 0, &halos[0], nx,
                   MPI_DOUBLE, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma omp barrier
      check(cudaMemcpy(q, &halos[thread * nx], row_bytes, cudaMemcpyDefault));
#pragma omp barrier
      advance<<<blocks, 128>>>(q, next);
      std::swap(q, next);
    }

    check(cudaMemset(part, 0, sizeof(double)));
    add_products<<<blocks, 128>>>(q, q, part);
    check(cudaGetLastError());
    check(cudaMemcpy(&sum, part, sizeof(double), cudaMemcpyDefault));
    check(cudaMemcpy(&field[first], q + nx, rows * row_bytes, cudaMemcpyDefault));
    for (double* array : {q, next, part}) check(cudaFree(array));
  }

  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DOUBLE, field.data(), nx * ny / ranks, MPI_DOUBLE,
                MPI_COMM_WORLD);
  MPI_Finalize();
  if (rank > 0) return 0;

  const std::vector<double> expected = serial(start);
  double expected_sum = 0;
  for (const double value : expected) expected_sum += value * value;
  const bool right = field == expected && std::abs(sum - expected_sum) < 1e-10 * expected_sum;
  std::printf("%d ranks x %d threads: the sum of squares is %.12g, and the result is %s\n", ranks,
              threads, sum, right ? "the serial one" : "WRONG");
  if (argc > 2 && !std::ofstream(argv[2])
                       .write(reinterpret_cast<char*>(field.data()), ny * row_bytes)
                       .flush()) {
    std::perror(argv[2]);
    return 3;
  }
  return right ? 0 : 1;
}
