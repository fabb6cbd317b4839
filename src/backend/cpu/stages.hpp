#pragma once

// A stage is one step's arithmetic, as operations of the pipeline. Each of these takes the field
// before its step, and gives it afterwards on the cells of `box`.

#include "backend/cpu/kernels.hpp"
#include "backend/cpu/operations.hpp"

namespace windward::cpu::WINDWARD_ISA {

/// A stream from so many cells before a cell, up to `Count` in a row.
template <std::size_t Count>
auto along(Stream stream, int axis, Index before) {
  return each<Count>([&](int i) { return stream.at(axis, i - before); });
}

template <std::size_t A, std::size_t B>
auto joined(const std::array<Stream, A>& first, const std::array<Stream, B>& second) {
  return each<A + B>([&](std::size_t i) { return i < A ? first[i] : second[i - A]; });
}

/// Some streams, and then the Courant numbers at both ends of a cell along each axis.
template <int Axes, std::size_t Count>
auto with_faces(const std::array<Stream, Count>& streams) {
  return joined(streams,
                each<2 * Axes>([](int i) { return Pipeline::courant(i / 2).at(i / 2, i % 2); }));
}

/// Those Courant numbers, from the end of an operation's values.
template <int Axes, std::size_t Count>
WINDWARD_CELL CellFaces<Lanes, Axes> faces_in(const Values<Count>& v, Lanes factor) {
  return each<Axes>([&](int axis) {
    const std::size_t i = Count - 2 * (Axes - axis);
    return Sides<Lanes>{factor * v[i], factor * v[i + 1]};
  });
}

template <int Axes, Form F>
Stream upwind_stage(Pipeline& pipeline, Stream q, const Box& box, double factor) {
  // The cell, then its two neighbours along each axis.
  const auto cells = each<1 + 2 * Axes>(
      [&](int i) { return i == 0 ? q : q.at((i - 1) / 2, i % 2 == 1 ? -1 : 1); });
  return add<true>(
      pipeline, box, {factor}, with_faces<Axes>(cells), [](const auto& v, const auto& place) {
        const CellFaces<Lanes, Axes> c = faces_in<Axes>(v, place.factor);
        Lanes m = v[0];
#pragma GCC unroll 3
        for (int axis = 0; axis < Axes; ++axis) {
          m = drained_cell(m,
                           upwind_flux(c[axis].below, place.cell(axis, -1, v[1 + 2 * axis]), v[0]),
                           upwind_flux(c[axis].above, v[0], place.cell(axis, 1, v[2 + 2 * axis])));
        }
        return std::array{F == Form::ratio ? upwind_ratio(v[0], m, c) : m};
      })[0];
}

/// What leaves a cell in uniform flow, from the cells around it.
template <Scheme S, std::size_t Count>
WINDWARD_CELL Lanes leaving_among(const Values<Count>& v, Lanes speed) {
  constexpr int side = reach_of(S) - 1;
  return leaving<S>(speed, v[side], each<2 * side>([&](int i) { return v[i + 1] - v[i]; }));
}

template <Scheme S>
Stream uniform_stage(Pipeline& pipeline, Stream q, const Box& box) {
  constexpr int side = reach_of(S) - 1;
  const Pass& pass = pipeline.pass();
  const auto with_cell_before = [&](int axis) {
    const Box cells = sweep_box(pass, box, axis, false);
    return cells.with(axis, cells.lo[axis] - 1, cells.hi[axis]);
  };
  const auto [leaves] = add(pipeline, with_cell_before(0), {}, along<2 * side + 1>(q, 0, side),
                            [](const auto& v, const auto& place) {
                              return std::array{leaving_among<S>(v, place.speed)};
                            });
  q = add(pipeline, sweep_box(pass, box, 0, false), {}, std::array{q, leaves.at(0, -1), leaves},
          [](const auto& v, const auto& place) {
            return std::array{swept_cell<S>(place.speed, v[0], v[1], v[2])};
          })[0];

  // Across rows one operation does both, since what enters a row has left an earlier one.
  for (int axis = 1; axis < pass.stencil.axes; ++axis) {
    const auto inputs =
        joined(along<2 * side + 1>(q, axis, side), std::array{pipeline.next_result().at(axis, -1)});
    q = add(pipeline, with_cell_before(axis), {1, axis}, inputs,
            [](const auto& v, const auto& place) {
              const Lanes left = leaving_among<S>(v, place.speed);
              return std::array{left, swept_cell<S>(place.speed, v[side], v.back(), left)};
            })[1];
  }
  return q;
}

/// A limited scheme in varying flow. Its parts are streams of the members of a SweptCell.
template <Scheme S, Form F>
class SplitStage {
 public:
  static Stream add_to(Pipeline& pipeline, Stream q, const Box& box, int step) {
    const Pass& pass = pipeline.pass();
    const int axes = pass.stencil.axes;
    const bool reversed = pass.reversed(step);
    const double factor = pass.factor[step];
    Parts cell{};
    with_axes(pass.stencil, [&](auto count) {
      cell =
          start<count()>(pipeline, q, box.grown(pass.stencil.reach).intersect(pass.bounds), factor);
    });
    for (int i = 0;; ++i) {
      const Terms terms{factor, reversed ? axes - 1 - i : i};
      const Box cells = sweep_box(pass, box, terms.axis, reversed);
      const Stream flux = fluxes(pipeline, cell, cells, terms);
      const Stream c = Pipeline::courant(terms.axis);
      const std::array inputs{
          cell.q, cell.m, cell.d, flux, flux.at(terms.axis, 1), c, c.at(terms.axis, 1)};
      if (i + 1 == axes) return finish(pipeline, inputs, cells, terms);
      const auto [m, d, s] =
          add(pipeline, cells, terms, inputs, [](const auto& v, const auto& place) {
            const Cell after = swept(v, place.factor);
            return std::array{after.m, after.d, after.s};
          });
      cell = {q, m, d, s};
    }
  }

 private:
  using Cell = SweptCell<S, Lanes>;
  struct Parts {
    Stream q, m, d, s;
  };

  /// The field itself stands in for whichever of m and s is no different from it.
  template <int Axes>
  static Parts start(Pipeline& pipeline, Stream q, const Box& box, double factor) {
    const auto begin = [](const auto& v, const auto& place) {
      const Cell cell = Cell::start(v[0], faces_in<Axes>(v, place.factor), F, place.lead);
      return std::array{cell.d, F == Form::density ? cell.s : cell.m};
    };
    const auto made = add(pipeline, box, {factor}, with_faces<Axes>(std::array{q}), begin);
    return F == Form::density ? Parts{q, q, made[0], made[1]} : Parts{q, made[1], made[0], q};
  }

  /// Through the faces below the `cells`, and above the last.
  static Stream fluxes(Pipeline& pipeline, const Parts& cell, const Box& cells, Terms terms) {
    constexpr int reach = reach_of(S);
    const int axis = terms.axis;
    const Stream c = Pipeline::courant(axis);
    Stream room = cell.s;
    if constexpr (carries_volume(S)) {
      const Box around = cells.with(axis, cells.lo[axis] - 1, cells.hi[axis] + 1)
                             .intersect(pipeline.pass().bounds);
      room = add(pipeline, around, terms, std::array{cell.d, c, c.at(axis, 1)},
                 [](const auto& v, const auto& place) {
                   return std::array{Cell{{}, {}, v[0], {}}.room(faces_in<1>(v, place.factor)[0])};
                 })[0];
    }
    const auto inputs =
        joined(along<2 * reach>(cell.s, axis, reach), std::array{room.at(axis, -1), room, c});
    const Box faces = cells.with(axis, cells.lo[axis], cells.hi[axis] + 1);
    return add<true>(pipeline, faces, terms, inputs, [](const auto& v, const auto& place) {
      const auto jumps = each<2 * reach - 1>(
          [&](int i) { return place.jump(place.axis, i + 1 - reach, v[i + 1] - v[i]); });
      const auto sides = [&](int i) {
        return Sides<Lanes>{place.cell(place.axis, -1, v[i]), place.cell(place.axis, 0, v[i + 1])};
      };
      return std::array{
          limited_flux<S>(place.factor * v.back(), sides(reach - 1), jumps, sides(2 * reach))};
    })[0];
  }

  WINDWARD_CELL static Cell swept(const Values<7>& v, Lanes factor) {
    return Cell{v[0], v[1], v[2], {}}.spread(faces_in<1>(v, factor)[0]).drained({v[3], v[4]});
  }

  static Stream finish(Pipeline& pipeline, std::array<Stream, 7> inputs, const Box& box,
                       Terms terms) {
    // What a density's result does not read need not wait in a ring.
    if (F == Form::density) inputs[0] = inputs[2] = inputs[1];
    return add(pipeline, box, terms, inputs, [](const auto& v, const auto& place) {
      return std::array{swept(v, place.factor).result(F)};
    })[0];
  }
};

inline Stream add_stage(Pipeline& pipeline, Stream q, const Box& box, int step) {
  const Stencil& stencil = pipeline.pass().stencil;
  with_form(stencil, [&](auto form) {
    constexpr Form chosen = form();
    if (!stencil.limited()) {
      with_axes(stencil, [&](auto axes) {
        q = upwind_stage<axes(), chosen>(pipeline, q, box, pipeline.pass().factor[step]);
      });
    }
    with_limiter(stencil, [&](auto scheme) {
      q = stencil.uniform ? uniform_stage<scheme()>(pipeline, q, box)
                          : SplitStage<scheme(), chosen>::add_to(pipeline, q, box, step);
    });
  });
  return q;
}

inline void advance_stages(const Pass& pass, double* workspace) {
  for_each_block(pass.target, pipeline_blocking(pass.stencil).shape, [&](const Box& block) {
    Pipeline pipeline(pass, block);
    Stream q = Pipeline::field();
    for (int step = 0; step < pass.steps; ++step) {
      const Box needed = block.grown(pass.stencil.reach.times(pass.steps - 1 - step));
      q = add_stage(pipeline, q, needed.intersect(pass.bounds), step);
    }
    pipeline.run(q, [](const Row& row) { copy_cells(row.cells[0], row.count, row.cells[1]); },
                 {workspace, workspace_size});
  });
}

}  // namespace windward::cpu::WINDWARD_ISA
