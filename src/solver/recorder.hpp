#pragma once

#include <optional>
#include <string>

#include "io/run_file.hpp"
#include "solver/solver.hpp"
#include "solver/totals.hpp"

namespace windward {

/// Takes a run's snapshots: measures each, writes it, and holds it to what must be true of any.
class Recorder {
 public:
  /// `writer` and `exact` may be null. With `check_mass`, a closed domain must keep its mass.
  Recorder(const Solver& solver, RunWriter* writer, const Field* exact, bool check_mass)
      : solver_(solver), writer_(writer), exact_(exact), check_mass_(check_mass) {}

  /// Collective. The run's last step is also compared with the exact solution.
  void snapshot(Index step);

  [[nodiscard]] const SnapshotRecord& first() const { return first_; }
  [[nodiscard]] const SnapshotRecord& latest() const { return latest_; }
  [[nodiscard]] const std::optional<ErrorNorms>& error() const { return error_; }
  /// The first thing found wrong.
  [[nodiscard]] const std::optional<std::string>& failure() const { return failure_; }

 private:
  [[nodiscard]] std::optional<std::string> judge(const Totals& totals) const;

  const Solver& solver_;
  RunWriter* writer_;
  const Field* exact_;
  bool check_mass_;
  SnapshotRecord first_, latest_;
  double largest_absolute_sum_ = 0;
  std::optional<ErrorNorms> error_;
  std::optional<std::string> failure_;
};

}  // namespace windward
