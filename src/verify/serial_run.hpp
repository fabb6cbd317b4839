#pragma once

#include "problem/problem.hpp"
#include "reference/advection.hpp"

namespace windward {

/// The reference, taken through a problem's whole domain.
class SerialRun {
 public:
  /// `initial` is the field at `step`.
  SerialRun(const Problem& problem, const Patch& initial, Index step)
      : schedule_(problem.schedule),
        reference_(problem.numerics, initial, problem.courant_around(initial.box)),
        step_(step) {}

  void advance_to(Index step) {
    constexpr Index batch = 4096;
    while (step_ < step) {
      for (const double factor : schedule_.factors(step_, std::min(batch, step - step_))) {
        reference_.step(step_++, factor);
      }
    }
  }

  [[nodiscard]] Patch field() const { return reference_.field(); }

 private:
  const Schedule& schedule_;
  reference::Advection reference_;
  Index step_;
};

}  // namespace windward
