#pragma once

#include <span>

#include "backend/device.hpp"
#include "solver/field_view.hpp"

namespace windward {

/// Steps that follow each other: the number of the first, and what multiplies the flow in each.
struct Steps {
  Index first;
  std::span<const double> factors;

  [[nodiscard]] Index size() const { return std::ssize(factors); }
  [[nodiscard]] Steps take(Index count) const { return {first, factors.first(count)}; }
  [[nodiscard]] Steps drop(Index count) const { return {first + count, factors.subspan(count)}; }
};

/// One worker's part of the field, with its halo, on that worker's device.
class Tile {
 public:
  /// Call it on the worker's thread, which first touches the memory.
  Tile(Device& device, const Numerics& numerics, const Box& owned, const Layout& layout,
       const Kernel& kernel);

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const Box& owned() const { return owned_; }
  /// The owned cells and their halo.
  [[nodiscard]] const Box& stored() const { return layout_.box(); }
  /// The present field, for the halo exchange.
  [[nodiscard]] std::span<double> field() const { return field_; }

  /// To others that need the same layout.
  void change_numerics(const Numerics& numerics);
  void write(const Patch& patch);
  void write_courant(int axis, const Patch& patch);
  /// Of the present field, until the next step.
  [[nodiscard]] TileView view() const { return {&device_, field_, layout_, owned_}; }

  // Between two exchanges a tile takes its steps in passes. Each pass also
  // advances as much of the halo as the later ones will read.

  /// Takes the first pass over those cells that need nothing from the tiles beside this one along
  /// the `shared` axes, if they are at least that share of it. Optional, and done while the halos
  /// travel.
  void advance_interior(Steps steps, const std::array<bool, 3>& shared, double least_share);
  /// Takes all the steps, but for what `advance_interior` has done.
  void advance(Steps steps);

 private:
  [[nodiscard]] int next_pass(Index steps_left) const;
  [[nodiscard]] Box target(Index steps_after) const;
  void run_pass(const Box& cells, Steps steps);
  void upload(std::span<double> array, const Patch& patch);

  Device& device_;
  Numerics numerics_;
  Box owned_;
  Layout layout_;
  /// By the steps left, up to a full pass: how many the device takes at once.
  std::vector<int> pass_lengths_;
  Buffer field_, next_;
  std::array<Buffer, 3> courant_;
  /// What every pass has in common.
  Pass pass_;
  Box interior_done_;
};

}  // namespace windward
