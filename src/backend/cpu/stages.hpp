#pragma once

// A stage is one step's arithmetic, as operations of the pipeline. Each of these takes the field
// before its step, and gives it afterwards on the cells of `box`.

#include "backend/cpu/kernels.hpp"
#include "backend/cpu/step_flow.hpp"

namespace windward::cpu::WINDWARD_ISA {

template <int Axes, Form F, bool OnSphere>
Stream upwind_stage(Pipeline& pipeline, Stream q, const Box& box, double factor) {
  // The cell, then its two neighbours along each axis.
  const auto cells = each<1 + 2 * Axes>(
      [&](int i) { return i == 0 ? q : q.at((i - 1) / 2, i % 2 == 1 ? -1 : 1); });
  const auto inputs = StepFlow::as_stored(factor).after<Axes>(cells);
  return add<true>(pipeline, box, {factor}, inputs, [](const auto& v, const auto& place) {
    CellFaces<Lanes, Axes> c = faces_in<Axes>(v, place.factor);
    Lanes m = v[0];
#pragma GCC unroll 3
    for (int axis = 0; axis < Axes; ++axis) {
      Sides<Lanes> flux{upwind_flux(c[axis].below, place.cell(axis, -1, v[1 + 2 * axis]), v[0]),
                        upwind_flux(c[axis].above, v[0], place.cell(axis, 1, v[2 + 2 * axis]))};
      if (OnSphere && axis == 1) {
        flux = per_area(flux, place.row());
        c[axis] = per_area(c[axis], place.row());
      }
      m = drained_cell(m, flux.below, flux.above);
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
    const Box around = box.grown(pass.stencil.reach).intersect(pass.bounds);
    const StepFlow flow = add_flow(pipeline, around, pass.factor[step]);
    Parts cell{};
    with_axes(pass.stencil, [&](auto count) { cell = start<count()>(pipeline, q, around, flow); });
    for (int i = 0;; ++i) {
      const Terms terms{flow.factor, reversed ? axes - 1 - i : i};
      const Box cells = sweep_box(pass, box, terms.axis, reversed);
      const Sides<Stream> c = flow.ends[terms.axis];
      const Stream room = rooms(pipeline, cell, c, cells, terms);
      const Sides<Stream> flux =
          pass.stencil.on_sphere && terms.axis == 1
              ? fluxes_between_rows(pipeline, cell.s, room, cells, pass.factor[step])
              : fluxes(pipeline, cell.s, room, c.below, cells, terms);
      const std::array inputs{cell.q, cell.m, cell.d, flux.below, flux.above, c.below, c.above};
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
  static Parts start(Pipeline& pipeline, Stream q, const Box& box, const StepFlow& flow) {
    const auto begin = [](const auto& v, const auto& place) {
      const Cell cell = Cell::start(v[0], faces_in<Axes>(v, place.factor), F, place.lead);
      return std::array{cell.d, F == Form::density ? cell.s : cell.m};
    };
    const auto made = add(pipeline, box, {flow.factor}, flow.after<Axes>(std::array{q}), begin);
    return F == Form::density ? Parts{q, q, made[0], made[1]} : Parts{q, made[1], made[0], q};
  }

  /// Of the `cells` and their neighbours along the sweep, if the scheme reads them.
  static Stream rooms(Pipeline& pipeline, const Parts& cell, Sides<Stream> c, const Box& cells,
                      Terms terms) {
    if constexpr (!carries_volume(S)) return cell.s;
    const int axis = terms.axis;
    const Box around =
        cells.with(axis, cells.lo[axis] - 1, cells.hi[axis] + 1).intersect(pipeline.pass().bounds);
    return add(pipeline, around, terms, std::array{cell.d, c.below, c.above},
               [](const auto& v, const auto& place) {
                 return std::array{Cell{{}, {}, v[0], {}}.room(faces_in<1>(v, place.factor)[0])};
               })[0];
  }

  /// Through the two ends of the `cells`.
  static Sides<Stream> fluxes(Pipeline& pipeline, Stream s, Stream room, Stream c, const Box& cells,
                              Terms terms) {
    constexpr int reach = reach_of(S);
    const int axis = terms.axis;
    const auto inputs =
        joined(along<2 * reach>(s, axis, reach), std::array{room.at(axis, -1), room, c});
    const Box faces = cells.with(axis, cells.lo[axis], cells.hi[axis] + 1);
    const auto [flux] = add<
        true>(pipeline, faces, terms, inputs, [](const auto& v, const auto& place) {
      const auto jumps = each<2 * reach - 1>(
          [&](int i) { return place.jump(place.axis, i + 1 - reach, v[i + 1] - v[i]); });
      const auto sides = [&](int i) {
        return Sides<Lanes>{place.cell(place.axis, -1, v[i]), place.cell(place.axis, 0, v[i + 1])};
      };
      return std::array{
          limited_flux<S>(place.factor * v.back(), sides(reach - 1), jumps, sides(2 * reach))};
    });
    return {flux, flux.at(axis, 1)};
  }

  /// The same on a sphere; see rows.hpp.
  static Sides<Stream> fluxes_between_rows(Pipeline& pipeline, Stream s, Stream room,
                                           const Box& cells, double factor) {
    const Box faces = cells.with(1, cells.lo[1], cells.hi[1] + 1);
    const Stream share = add_leaving_shares(pipeline, faces, factor);
    const Stream flux = fluxes(pipeline, s, room, share, cells, {1, 1}).below;
    const Stream mass = add_crossing_masses(pipeline, flux, share, faces);
    return add_per_area(pipeline, {mass, mass.at(1, 1)}, cells, 1);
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

inline Stream add_sources_and_decay(Pipeline& pipeline, Stream q, const Box& box) {
  const Pass& pass = pipeline.pass();
  const Terms keep{pass.stencil.keep};
  if (box.intersect(pass.emitting).empty())
    return keep.factor == 1 ? q : add_scaled(pipeline, q, box, keep.factor);
  return add(pipeline, box, keep, std::array{q, Pipeline::gain()},
             [](const auto& v, const auto& place) {
               return std::array{fma(place.factor, v[0], v[1])};
             })[0];
}

inline Stream add_stage(Pipeline& pipeline, Stream q, const Box& box, int step) {
  const Stencil& stencil = pipeline.pass().stencil;
  with_form(stencil, [&](auto form) {
    constexpr Form chosen = form();
    if (!stencil.limited()) {
      with_axes(stencil, [&](auto axes) {
        const auto stage = stencil.on_sphere ? upwind_stage<axes(), chosen, (axes() > 1)>
                                             : upwind_stage<axes(), chosen, false>;
        q = stage(pipeline, q, box, pipeline.pass().factor[step]);
      });
    }
    with_limiter(stencil, [&](auto scheme) {
      q = stencil.uniform ? uniform_stage<scheme()>(pipeline, q, box)
                          : SplitStage<scheme(), chosen>::add_to(pipeline, q, box, step);
    });
  });
  return add_sources_and_decay(pipeline, q, box);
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
