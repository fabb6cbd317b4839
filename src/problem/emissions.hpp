#pragma once

// Sources and decay. Each step closes with q = fma(keep, q, gain), which is exact for a source
// that is steady through the step.

#include <vector>

#include "comm/communicator.hpp"
#include "problem/land.hpp"

namespace windward {

/// What sources and decay alone make of the mass, from step 0 on.
struct MassBudget {
  double emitted = 0;
  /// The same if no source were negative.
  double emitted_absolute = 0;
  /// With what has decayed taken away, and the initial mass added.
  double expected = 0;
};

class Emissions {
 public:
  Emissions() = default;
  /// Collective. Throws an InputError for a point that is outside the grid or on land.
  Emissions(const Description& description, const Numerics& numerics, const Land& land, double dt,
            const Communicator& ranks);

  [[nodiscard]] double keep() const { return keep_; }
  /// What a step adds to the cells of any box; it is repeated along periodic axes.
  [[nodiscard]] Patch gain(Index step, const Box& cells) const;
  /// The first step after this one whose gain may be another.
  [[nodiscard]] Index next_change(Index step) const;
  /// The parts of any box in which two steps' gains may differ. Step -1 has no gain.
  [[nodiscard]] std::vector<Box> differences(Index step, Index other, const Box& cells) const;

  [[nodiscard]] MassBudget budget(double initial_mass, Index steps) const;

 private:
  struct Emitter {
    /// Where it is not zero, and its q per unit time there.
    Box cells;
    Source rates;
    /// Mass per unit time, and the same without signs.
    double total = 0;
    double absolute_total = 0;
    /// In steps, which need not be whole.
    double from = 0;
    double until = 0;

    /// For how much of a step it runs.
    [[nodiscard]] double share(Index step) const;
    [[nodiscard]] Index next_change(Index step) const;
  };

  Numerics numerics_;
  std::vector<Emitter> emitters_;
  /// The steps at which the gain may change, in order.
  std::vector<Index> changes_;
  double dt_ = 0;
  double keep_ = 1;
  /// The share of what is emitted during a step that is left at its end.
  double survival_ = 1;
};

}  // namespace windward
