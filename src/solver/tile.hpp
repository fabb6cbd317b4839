#pragma once

#include <span>

#include "backend/device.hpp"
#include "core/grid.hpp"
#include "problem/levels.hpp"
#include "solver/field_view.hpp"

namespace windward {

/// Steps that follow each other: the number of the first, and the flow of each.
struct Steps {
  struct Flow {
    double factor = 1;
    Blend blend;
  };
  Index first;
  std::span<const Flow> flows;

  [[nodiscard]] Index size() const { return std::ssize(flows); }
  [[nodiscard]] Steps take(Index count) const { return {first, flows.first(count)}; }
  [[nodiscard]] Steps drop(Index count) const { return {first + count, flows.subspan(count)}; }
};

/// One worker's part of the field, with its halo, on that worker's device.
class Tile {
 public:
  /// Call it on the worker's thread, which first touches the memory.
  Tile(Device& device, const Grid& grid, const Numerics& numerics, const Box& owned,
       const Layout& layout, const Kernel& kernel);

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const Box& owned() const { return owned_; }
  /// The owned cells and their halo.
  [[nodiscard]] const Box& stored() const { return layout_.box(); }
  /// The present field, for the halo exchange.
  [[nodiscard]] std::span<double> field() const { return field_; }

  /// To others that need the same layout.
  void change_numerics(const Numerics& numerics);
  void write(const Patch& patch);
  /// Of a changing flow it keeps the last even level and the last odd one.
  void write_courant(Index level, int axis, const Patch& patch);
  void write_gain(const Patch& patch);
  void clear_gains();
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
  void write_areas(const Grid& grid);
  /// One array of those that a buffer has for each moving axis.
  [[nodiscard]] std::span<double> faces(const Buffer& flow, int storage_axis) const;
  [[nodiscard]] int next_pass(Steps steps) const;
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
  /// The flow that the passes read, which is `blend_` of the two levels if it changes.
  Buffer courant_;
  std::array<Buffer, 2> levels_;
  Blend blend_;
  Buffer gain_, areas_;
  /// Holds every cell that has had a gain.
  Box emitting_;
  /// What every pass has in common.
  Pass pass_;
  Box interior_done_;
};

}  // namespace windward
