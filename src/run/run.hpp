#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "deck/advection_deck.hpp"
#include "results/job_options.hpp"
#include "results/result.hpp"
#include "solver/plan.hpp"
#include "solver/totals.hpp"
#include "verify/comparison.hpp"

namespace windward {

struct RunOptions : JobOptions {
  PlanOptions plan;
  /// Go on from the output's checkpoint, if it has one.
  bool resume = false;
  /// Stop with a checkpoint after so long, or so many steps of this launch.
  std::optional<double> most_seconds;
  std::optional<Index> most_steps;
  /// Take snapshots while the stepping goes on, if there is memory for a copy of the field.
  bool overlap_output = false;
  /// No progress and no advice, for runs that the program sets itself.
  bool quiet = false;
};

/// The slowest rank's.
struct Seconds {
  double setup = 0;
  double stepping = 0;
  double verify = 0;
  double output = 0;
  double total = 0;
};

struct TileReport {
  WorkerInfo worker;
  Box cells;
  /// Its device's memory, and its time spent advancing.
  double bytes = 0;
  double seconds = 0;
};

/// The same on every rank.
struct RunReport {
  // The plan.
  Grid grid;
  Numerics numerics;
  double dt = 0;
  Index planned_steps = 0;
  Index snapshots = 0;
  double output_bytes = 0;
  Index3 split{};
  Index halo_depth = 0;
  /// What all tiles together send in one exchange.
  Index exchange_bytes = 0;
  Kernel kernel;
  bool overlap_output = false;
  std::vector<TileReport> tiles;

  // What happened.
  Status status = Status::ok;
  /// Why the status is `failed`.
  std::vector<std::string> failures;
  /// This launch went from `first_step` to `steps`.
  Index first_step = 0;
  Index steps = 0;
  double time = 0;
  std::uint64_t digest = 0;
  double initial_mass = 0;
  double final_mass = 0;
  std::optional<ErrorNorms> error;
  VerifyReport verify;
  Seconds seconds;
  /// Spent on snapshots in the background, beside the rest.
  double background_seconds = 0;
  Index halo_bytes = 0;
  double halo_wait_seconds = 0;
  std::string halo_transport;

  [[nodiscard]] double updates_per_second() const;
};

/// Collective. Solves a deck's problem on a team, verifies it, and writes the result.
RunReport run(AdvectionDeck deck, const RunOptions& options, const Team& team);

}  // namespace windward
