#pragma once

// Makes the arithmetic of one vector of cells into an operation of the pipeline.

#include <tuple>

#include "backend/cpu/lanes.hpp"
#include "backend/cpu/pipeline.hpp"

namespace windward::cpu::WINDWARD_ISA {

template <std::size_t Count>
using Values = std::array<Lanes, Count>;

/// {make(0), make(1), ...}
template <std::size_t Count, class Make>
WINDWARD_CELL auto each(Make make) {
  return [&]<int... I>(std::integer_sequence<int, I...> /*all*/) WINDWARD_LAMBDA { return std::array{make(I)...}; }(
      std::make_integer_sequence<int, Count>{});
}

/// What the arithmetic knows of a vector of cells besides its values, away from the domain's edges.
struct Clear {
  Lanes factor;
  /// In uniform flow, along the operation's axis.
  Lanes speed;
  double lead;
  int axis;

  /// A value that lies so many cells `on` along an axis, and the jump into that cell.
  WINDWARD_CELL static Lanes cell(int /*along*/, int /*on*/, Lanes value) { return value; }
  WINDWARD_CELL static Lanes jump(int /*along*/, int /*on*/, Lanes value) { return value; }
};

/// Beyond a wall or an open edge, a cell holds the inflow value and a jump is zero.
struct NearEdges : Clear {
  const Pass& pass;
  Index3 first;

  [[nodiscard]] WINDWARD_CELL Lanes cell(int along, int on, Lanes value) const {
    return choose(inside(along, on), value, pass.stencil.inflow);
  }
  [[nodiscard]] WINDWARD_CELL Lanes jump(int along, int on, Lanes value) const {
    return choose(inside(along, on - 1) & inside(along, on), value, 0.0);
  }
  [[nodiscard]] WINDWARD_CELL Lanes::Bits inside(int along, int on) const {
    Lanes::Bits at = Lanes::Bits{} + (first[along] + on);
    for (int i = 0; i < lane_count && along == 0; ++i) at[i] += i;
    return (at >= pass.bounds.lo[along]) & (at < pass.bounds.hi[along]);
  }
};

/// The cells of a row, counted from its first, whose vectors read nothing beyond an edge.
WINDWARD_CELL std::array<Index, 2> clear_part(const Row& row) {
  const Box clear = row.pass.bounds.grown(row.pass.stencil.reach.times(-1));
  for (const int axis : {1, 2}) {
    if (row.first[axis] < clear.lo[axis] || row.first[axis] >= clear.hi[axis]) return {0, 0};
  }
  return {clear.lo[0] - row.first[0], std::min(clear.hi[0] - row.first[0] - lane_count + 1, row.count)};
}

template <class Arithmetic, std::size_t Inputs, bool MindsEdges>
[[gnu::flatten]] void operate(const Row& row) {
  const Stencil& stencil = row.pass.stencil;
  const Clear clear{row.terms.factor, stencil.weights.moves[row.terms.axis], stencil.lead, row.terms.axis};
  const auto in = each<Inputs>([&](int i) { return row.in[i]; });
  const std::array out = row.out;
  std::array coming = row.coming;
  const auto update = [&](Index x, const auto& place) {
    const auto results = Arithmetic{}(each<Inputs>([&](int i) { return Lanes::load(in[i] + x); }), place);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < results.size(); ++i) results[i].store(out[i] + x);
  };

  const auto [first, end] = MindsEdges ? clear_part(row) : std::array<Index, 2>{0, row.count};
  for (Index x = 0; x < row.count;) {
    if (x < first || x >= end) {
      if constexpr (MindsEdges) update(x, NearEdges{clear, row.pass, {row.first[0] + x, row.first[1], row.first[2]}});
      x += lane_count;
      continue;
    }
    for (; x < end; x += lane_count) {
      // Once for each cache line of each.
      __builtin_prefetch(coming[0] + x, 0, 2);
      if (lane_count == 8) __builtin_prefetch(coming[1] + x, 0, 2);
      std::swap(coming[0], coming[1]);
      update(x, clear);
    }
  }
}

/// Adds `arithmetic(values, place)` to a pipeline, for the cells of a box, and gives its results.
template <bool MindsEdges = false, std::size_t Inputs, class Arithmetic>
auto add(Pipeline& pipeline, const Box& box, Terms terms, const std::array<Stream, Inputs>& inputs,
         Arithmetic arithmetic) {
  static_assert(Inputs <= Row::most_inputs);
  constexpr auto count = std::tuple_size_v<decltype(arithmetic(Values<Inputs>{}, Clear{}))>;
  const int first = pipeline.add(operate<Arithmetic, Inputs, MindsEdges>, box, terms, inputs, count);
  return each<count>([&](int i) { return Stream{first + i}; });
}

}  // namespace windward::cpu::WINDWARD_ISA
