#include "problem/levels.hpp"

#include "problem/schedule.hpp"

namespace windward {

double Levels::middle(Index step, double dt) const {
  return (static_cast<double>(step - step % hold) + 0.5 * static_cast<double>(hold)) * dt;
}

Blend Levels::blend(Index step, double dt) const {
  if (times.empty()) return {};
  double time = std::min(middle(step, dt), times[last]);
  for (const FlowLimit& limit : limits) {
    if (step < limit.step) time = std::min(time, limit.time);
  }
  // A time that is a level's own ends the interval before it, so that no later level is needed.
  const Index level =
      std::lower_bound(times.begin() + first + 1, times.begin() + last, time) - times.begin() - 1;
  return {level, (time - times[level]) / (times[level + 1] - times[level])};
}

Index Levels::next_change(Index step) const {
  if (times.empty()) return most_steps;
  Index next = round_up(step + 1, hold);
  for (const FlowLimit& limit : limits) {
    if (limit.step > step) next = std::min(next, limit.step);
  }
  return next;
}

}  // namespace windward
