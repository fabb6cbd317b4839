// Each OpenMP thread sums a share of an array, and the shares merge without rounding.

#include <omp.h>

#include <cstdio>
#include <vector>
#include <windward/exact.hpp>

int main() {
  // Added in order, in doubles, the ones would all be lost.
  std::vector<double> values(1'000'002, 1.0);
  values.front() = 1e100;
  values.back() = -1e100;

  windward::Accumulator total;
#pragma omp parallel
  {
    const std::size_t first = values.size() * omp_get_thread_num() / omp_get_num_threads();
    const std::size_t end = values.size() * (omp_get_thread_num() + 1) / omp_get_num_threads();
    windward::Accumulator mine;
    mine.add(std::span(values).subspan(first, end - first));
#pragma omp critical
    total.merge(mine);
  }

  std::printf("%.17g\n", total.value());
  return total.value() == 1e6 && windward::exact_sum(values) == 1e6 ? 0 : 1;
}
