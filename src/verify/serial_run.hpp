#pragma once

#include <vector>

#include "problem/problem.hpp"
#include "reference/advection.hpp"

namespace windward {

/// The reference, taken through a problem: on its whole domain, or on some boxes, each as a small
/// domain of its own and each on one core.
class SerialRun {
 public:
  /// The fields are those at `step`.
  SerialRun(const Problem& problem, std::span<const Patch> fields, Index step);
  SerialRun(const Problem& problem, const Patch& field, Index step)
      : SerialRun(problem, {&field, 1}, step) {}

  void advance_to(Index step);
  [[nodiscard]] Patch field(std::size_t box = 0) const { return parts_[box].reference.field(); }

 private:
  struct Part {
    Box box;
    reference::Advection reference;
    /// Of a changing flow: the Courant numbers at two levels.
    std::array<std::array<Patch, 3>, 2> levels;
  };

  /// Makes the flow and the sources those of the present step.
  void prepare();
  [[nodiscard]] std::array<Patch, 3> courant(const FaceFlow& level, const Box& cells) const;

  const Problem& problem_;
  std::vector<Part> parts_;
  Index step_;
  Blend blend_{-2, 0};
  /// The first step that may gain something else.
  Index gains_until_ = 0;
};

}  // namespace windward
