#pragma once

#include "comm/progress.hpp"
#include "run/stop_request.hpp"

namespace windward {

/// Collective. Runs `work(0)` to `work(count - 1)`, which must not be collective, before a run has
/// written anything. If that takes long, it shows progress and heeds a request to stop.
inline void set_up_loop(const Communicator& ranks, const std::string& unit, Index count,
                        const std::function<void(Index)>& work) {
  // Quicker work is left to end, so that the request gets its checkpoint.
  constexpr double patience_seconds = 1;
  ranks.together([&] {
    const Stopwatch elapsed;
    Progress progress(ranks, unit, 0, count);
    for (Index i = 0; i < count; ++i) {
      if (stop_requested() && elapsed.seconds() > patience_seconds)
        throw Error(ExitCode::stopped, "asked to stop during set-up; nothing was changed");
      work(i);
      progress.show(i + 1);
    }
  });
}

}  // namespace windward
