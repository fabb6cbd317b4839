#pragma once

#include <mpi.h>

#include <memory>
#include <string>

#include "windward/description.hpp"

namespace windward {

/// A tracer in a flow, spread over MPI ranks and their GPUs or cores. Any layout gives the same
/// bits.
///
/// Every method but the first four getters is collective. A caller's mistake is a
/// std::invalid_argument on every rank, and changes nothing. What the machine cannot do is a
/// std::runtime_error.
class Simulation {
 public:
  /// On the ranks of a communicator, which it duplicates. Starting and ending MPI are the caller's.
  Simulation(const Description& description, MPI_Comm ranks, const Devices& devices = {});
  /// In this process alone, which then needs no MPI_Init.
  explicit Simulation(const Description& description, const Devices& devices = {});
  ~Simulation();
  Simulation(Simulation&& other) noexcept;
  Simulation& operator=(Simulation&& other) noexcept;

  [[nodiscard]] std::int64_t step() const;
  [[nodiscard]] double time() const;
  [[nodiscard]] double dt() const;
  /// `cuda` or `cpu`.
  [[nodiscard]] Backend backend() const;

  void advance(std::int64_t steps);
  /// A steady flow, for the steps to come. The step stays as it is, unless `dt` gives another.
  void set_flow(const Flow& flow, std::optional<double> dt = {});

  /// The whole field, on every rank.
  [[nodiscard]] std::vector<double> cells() const;
  /// Part of it. Each rank names its own, which may be empty.
  [[nodiscard]] std::vector<double> cells(const Region& region) const;
  /// The exact sum over all cells, rounded, times a cell's volume; on a sphere, each by its own.
  [[nodiscard]] double mass() const;
  /// 16 hex digits that depend only on the field's bits and their places, as `windward run` prints.
  [[nodiscard]] std::string digest() const;

 private:
  friend struct Engine;
  struct State;
  explicit Simulation(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace windward
