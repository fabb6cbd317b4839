#include "core/parallel.hpp"

#include <omp.h>

#include <algorithm>
#include <exception>
#include <vector>

namespace windward {
namespace {

int& core_count() {
  static int count = 1;
  return count;
}

}  // namespace

void on_threads(int count, const std::function<void(int)>& work) {
  if (count == 1) return work(0);
  std::vector<std::exception_ptr> failures(count);
#pragma omp parallel num_threads(count)
  for (int i = omp_get_thread_num(); i < count; i += omp_get_num_threads()) {
    try {
      work(i);
    } catch (...) {
      failures[i] = std::current_exception();
    }
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void on_cores(Index count, Index grain, const std::function<void(Index, Index)>& work) {
  const auto shares = static_cast<int>(std::clamp<Index>(count / grain, 1, host_cores()));
  on_threads(shares, [&](Index i) { work(i * count / shares, (i + 1) * count / shares); });
}

void set_host_cores(int cores) { core_count() = std::max(cores, 1); }
int host_cores() { return core_count(); }

}  // namespace windward
