#pragma once

#include "solver/solver.hpp"

namespace windward {

/// Room on the devices for a copy of a solver's field, which another thread can read while the
/// solver steps on.
class FieldCopy {
 public:
  /// Collective.
  explicit FieldCopy(const Solver& solver);

  /// Copies the present field, over the last. The view lasts as long as this does.
  FieldView take();

 private:
  struct Part {
    /// The worker's own device is busy, and belongs to the worker's thread.
    std::unique_ptr<Device> reader;
    Buffer array;
  };

  const Solver& solver_;
  std::vector<Part> parts_;
};

}  // namespace windward
