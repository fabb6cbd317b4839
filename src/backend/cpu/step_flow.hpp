#pragma once

// The flow, as the operations of one step read it. A sphere's metric (backend/rows.hpp) is a few
// operations of its own here, so that the schemes' own need not know of it.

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

/// What the operations of a step read of the flow: the Courant numbers at both ends of a cell along
/// each axis, and what they must still be multiplied by.
struct StepFlow {
  std::array<Sides<Stream>, 3> ends;
  double factor;

  static StepFlow as_stored(double factor) {
    return {each<3>([](int axis) {
              const Stream c = Pipeline::courant(axis);
              return Sides<Stream>{c, c.at(axis, 1)};
            }),
            factor};
  }

  /// Some streams, and then these.
  template <int Axes, std::size_t Count>
  [[nodiscard]] auto after(const std::array<Stream, Count>& streams) const {
    return joined(streams, each<2 * Axes>([&](int i) {
                    return i % 2 == 0 ? ends[i / 2].below : ends[i / 2].above;
                  }));
  }
};

/// Those Courant numbers, from the end of an operation's values.
template <int Axes, std::size_t Count>
WINDWARD_CELL CellFaces<Lanes, Axes> faces_in(const Values<Count>& v, Lanes factor) {
  return each<Axes>([&](int axis) {
    const std::size_t i = Count - 2 * (Axes - axis);
    return Sides<Lanes>{factor * v[i], factor * v[i + 1]};
  });
}

inline Stream add_scaled(Pipeline& pipeline, Stream values, const Box& box, double factor) {
  return add(pipeline, box, {factor}, std::array{values},
             [](const auto& v, const auto& place) { return std::array{place.factor * v[0]}; })[0];
}

/// What crosses the two ends of the cells of a box, as shares of those cells on a sphere.
inline Sides<Stream> add_per_area(Pipeline& pipeline, Sides<Stream> crossing, const Box& box,
                                  double factor) {
  const auto [below, above] =
      add(pipeline, box, {factor}, std::array{crossing.below, crossing.above},
          [](const auto& v, const auto& place) {
            const Sides<Lanes> shares = per_area(faces_in<1>(v, place.factor)[0], place.row());
            return std::array{shares.below, shares.above};
          });
  return {below, above};
}

inline Stream add_leaving_shares(Pipeline& pipeline, const Box& faces, double factor) {
  return add(pipeline, faces, {factor}, std::array{Pipeline::courant(1)},
             [](const auto& v, const auto& place) {
               return std::array{leaving_share(place.factor * v[0], place.rows())};
             })[0];
}

inline Stream add_crossing_masses(Pipeline& pipeline, Stream flux, Stream share, const Box& faces) {
  return add(pipeline, faces, {}, std::array{flux, share}, [](const auto& v, const auto& place) {
    return std::array{crossing_mass(v[0], v[1], place.rows())};
  })[0];
}

/// On a sphere, the Courant numbers of a box's cells are worked out first.
inline StepFlow add_flow(Pipeline& pipeline, const Box& box, double factor) {
  StepFlow flow = StepFlow::as_stored(factor);
  const Stencil& stencil = pipeline.pass().stencil;
  if (!stencil.on_sphere) return flow;
  flow.ends[1] = add_per_area(pipeline, flow.ends[1], box, factor);
  for (int axis = 0; axis < stencil.axes && factor != 1; axis += 2) {
    const Box faces = box.with(axis, box.lo[axis], box.hi[axis] + 1);
    const Stream c = add_scaled(pipeline, flow.ends[axis].below, faces, factor);
    flow.ends[axis] = {c, c.at(axis, 1)};
  }
  flow.factor = 1;
  return flow;
}

}  // namespace windward::cpu::WINDWARD_ISA
