#pragma once

// One limited sweep in varying flow, in the three ways that neighbours can lie: along a warp, in
// the rows of other warps, and in the layers that stream by. Each gives the fluxes through the two
// ends of every cell.

#include "backend/cuda/staged/cells.cuh"

namespace windward::cuda {

template <class Row>
__device__ Sides<Row> sides_of(Row below, Row above) {
  return {below, above};
}

/// Takes a line's cells one after another.
template <Scheme S>
class FluxLine {
 public:
  static constexpr int reach = reach_of(S);

  /// Takes the next cell and the jump into it. Gives the fluxes of the cell `reach` before, whose
  /// upper face has Courant number c and lies between those `rows`.
  template <class Row>
  __device__ Sides<double> push(double s, double jump, double room, double c, Sides<Row> rows) {
    const auto jumps =
        each<2 * reach - 1>([&](int k) { return k < 2 * reach - 2 ? jumps_.held[k] : jump; });
    jumps_.push(jump);
    const double flux = limited_flux<S, double>(c, {s_.push(s), s_.held[0]}, jumps,
                                                {room_.push(room), room_.held[0]}, rows);
    return {std::exchange(flux_, flux), flux};
  }

  __device__ double newest() const { return s_.newest(); }

 private:
  Delay<double, reach> s_, room_;
  Delay<double, 2 * reach - 2> jumps_;
  double flux_;
};

template <Scheme S, int Count, class View>
__device__ auto fluxes_along_warp(const View& view, LaneCells<Count> s,
                                  const LaneCells<Count>& room, const Ends<Count>& c) {
  constexpr int width = View::width;
  LaneCells<Count> before = left<width>(s);
  LaneCells<Count> jump = each<Count>([&](int i) { return s[i] - before[i]; });
  if (view.template edges<0>().near) {
    const Edges edges = view.template edges<0>().met();
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      s[i] = edges.cell(i % width, s[i], view.pass.stencil.inflow);
      before[i] = i % width > 0 ? s[i - 1] : edges.cell(-1, before[i], view.pass.stencil.inflow);
      jump[i] = edges.jump(i % width, jump[i]);
    }
  }

  constexpr int side = reach_of(S) - 1;
  const auto jumps = with_neighbours<width, side, side>(jump);
  const LaneCells<Count> room_before = carries_volume(S) ? left<width>(room) : room;
  const LaneCells<Count> flux = each<Count>([&](int i) {
    return limited_flux<S, double>(c[i].below, {before[i], s[i]}, jumps[i],
                                   {room_before[i], room[i]});
  });
  const LaneCells<Count> flux_above = right<width>(flux);
  return each<Count>([&](int i) { return Sides<double>{flux[i], flux_above[i]}; });
}

template <Scheme S, int Count, class View>
__device__ auto fluxes_across_warps(const View& view, const LaneCells<Count>& own,
                                    const LaneCells<Count>& own_room, const Ends<Count>& c) {
  constexpr int width = View::width;
  constexpr int margin = reach_of(S) * width;
  constexpr int count = Count + 2 * margin;
  auto s = view.template with_rows_around<reach_of(S)>(own);
  auto room = s;
  if constexpr (carries_volume(S)) room = view.template with_rows_around<reach_of(S), 1>(own_room);
  auto jump = each<count>([&](int i) { return i < width ? 0 : s[i] - s[i - width]; });
  if (view.template edges<1>().near) {
    const Edges edges = view.template edges<1>().met();
#pragma unroll
    for (int i = 0; i < count; ++i) {
      s[i] = edges.cell(i / width, s[i], view.pass.stencil.inflow);
      jump[i] = edges.jump(i / width, jump[i]);
    }
  }

  // What a line gives before it is full goes unused, and so is not computed.
  std::array<FluxLine<S>, width> lines{};
  const auto flux = each<count>([&](int i) {
    const int cell = i - 2 * margin;
    const int row = cell < 0 ? -1 : cell / width;
    return lines[i % width].push(
        s[i], jump[i], room[i], cell < 0 ? c[i % width].below : c[cell].above,
        sides_of(row_along<1>(view, 0, row), row_along<1>(view, 0, row + 1)));
  });
  return each<Count>([&](int i) { return flux[i + 2 * margin]; });
}

/// Gives the fluxes of the layer `reach_of(S)` before this one, whose upper faces are `c`.
template <Scheme S, int Count, class View>
__device__ auto fluxes_between_layers(const View& view, std::array<FluxLine<S>, Count>& lines,
                                      LaneCells<Count> s, const LaneCells<Count>& room,
                                      const LaneCells<Count>& c) {
  LaneCells<Count> jump = each<Count>([&](int i) { return s[i] - lines[i].newest(); });
  if (const Edges edges = view.template edges<View::axes - 1>(); edges.near) {
    rarely();
    jump = {};
    s = each<Count>([&](int i) { return edges.cell(0, s[i], view.pass.stencil.inflow); });
  }
  constexpr int axis = View::axes - 1;
  const auto rows =
      sides_of(row_along<axis>(view, reach_of(S), 0), row_along<axis>(view, reach_of(S) - 1, 0));
  return each<Count>([&](int i) { return lines[i].push(s[i], jump[i], room[i], c[i], rows); });
}

}  // namespace windward::cuda
