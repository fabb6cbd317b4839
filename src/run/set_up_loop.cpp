#include "run/set_up_loop.hpp"

#include "comm/progress.hpp"
#include "run/stop_request.hpp"

namespace windward {
namespace {

void stop_if_asked(const Stopwatch& elapsed) {
  // Quicker work is left to end, so that the request gets its checkpoint.
  constexpr double patience_seconds = 1;
  if (stop_requested() && elapsed.seconds() > patience_seconds)
    throw Error(ExitCode::stopped, "asked to stop during set-up; nothing was changed");
}

}  // namespace

void set_up_loop(const Communicator& ranks, const std::string& unit, Index count,
                 const std::function<void(Index)>& work) {
  ranks.together([&] {
    const Stopwatch elapsed;
    Progress progress(ranks, unit, 0, count);
    for (Index i = 0; i < count; ++i) {
      stop_if_asked(elapsed);
      work(i);
      progress.show(i + 1);
    }
  });
}

Timing watched(Timing timing, const Communicator& ranks) {
  struct State {
    Stopwatch elapsed;
    std::optional<Progress> progress;
    std::string unit;
    Index reached = 0;
  };
  timing.watch = [ranks, watch = std::make_shared<State>()](const char* unit, Index reached,
                                                            Index last) {
    if (reached < last) stop_if_asked(watch->elapsed);
    if (!watch->progress || watch->unit != unit || reached <= watch->reached)
      watch->progress.emplace(ranks, unit, reached, last);
    watch->unit = unit;
    watch->reached = reached;
    watch->progress.value().show(reached);
    if (reached >= last) watch->progress.reset();
  };
  return timing;
}

}  // namespace windward
