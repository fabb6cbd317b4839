#pragma once

// The plain kernel of the remap, which GPUs and CPUs both run. A step gives each cell its first
// air, and then sweeps along each axis, from one pair of arrays to another:
//
//   1. Each face is traced back through the air that crosses it: whole cells first, and then a
//      share of one more, the donor.
//   2. That share carries the donor's mean and a limited excess; see remap.hpp.
//   3. A cell then holds the whole cells between its two departures, and what crosses those.
//
//      before   |     |   ::|:::::|:::  |     |       the air that arrives in one cell
//                         \_____________\______
//      after    |     |     |     |     |:::::|
//
// Only along a long axis are there whole cells. Without them, this is the usual flux form.
// A Real is one cell, or a CPU's vector of cells along x.

#include "backend/each.hpp"
#include "backend/pass.hpp"
#include "backend/remap.hpp"
#include "core/grid.hpp"

namespace windward {

/// The air that crosses the face below each cell in a step.
struct Fluxes {
  const double* earlier;
  /// Null unless the flow changes. It is then `weight` of the way from one to the other.
  const double* later;
  double weight;
  double factor;

  template <class Real>
  [[nodiscard]] WINDWARD_CELL Real at(Index offset) const {
    Real flux = load<Real>(earlier + offset);
    if (later != nullptr) flux = fma(Real(weight), load<Real>(later + offset) - flux, flux);
    return factor * flux;
  }
};

/// Begins a step.
struct FirstAir {
  /// In the order of the sweeps.
  struct Axis {
    Fluxes fluxes;
    Index stride;
    bool is_long;
  };
  std::array<Axis, 3> axes;
  int count;
  bool divergent;
  const double* areas;
  const double* q;
  double* air;
  /// Null for a mixing ratio, which is q itself.
  double* ratio;

  template <class Real>
  WINDWARD_CELL void fill(Index offset, Index row) const {
    AirBudget<Real> budget;
    each<3>([&](int i) WINDWARD_LAMBDA {
      const auto& [fluxes, stride, is_long] = axes[i];
      if (i < count) budget.add({fluxes.at<Real>(offset), fluxes.at<Real>(offset + stride)}, is_long);
      return 0;
    });
    const Real own = areas != nullptr ? areas[row] : 1.0;
    const Real first = budget.first_air(own, divergent);
    if (ratio != nullptr) store(ratio + offset, load<Real>(q + offset) * (own / first));
    store(air + offset, first);
  }
};

struct Sweep {
  int axis;
  Index stride;
  /// The domain along the axis. A long axis that is periodic goes `round` it.
  Index lo, hi;
  bool is_long, round;
  Fluxes fluxes;
  const double* ratio;
  const double* air;
  /// Null without land, and else not zero on it.
  const double* land;
  double inflow;
  Form form;
  bool keeps_sign;
  double* out;
  /// Null in the last sweep, whose `out` is q at the end of the step.
  double* out_air;
  const double* areas;
  const double* gain;
  double keep;
};

/// A line of cells along a sweep, counted from one of them. Face i is below cell i. The rules at
/// edges and coasts are all here; a line that is clear of the edges need not mind them.
template <class Real, bool MindsEdges>
class Line {
 public:
  /// From the cell at that offset, whose index along the axis is `place`.
  WINDWARD_CELL Line(const Sweep& sweep, Index offset, Index place)
      : sweep_(sweep), first_(offset), lo_(near(sweep.lo - place)), hi_(near(sweep.hi - place)) {}

  [[nodiscard]] WINDWARD_CELL Real flux(int face) const {
    return sweep_.fluxes.at<Real>(offset(face, hi_));
  }
  /// Beyond an edge lies one endless cell, of what flows in.
  [[nodiscard]] WINDWARD_CELL Real air(int cell) const {
    return choose(inside(cell), read(sweep_.air, cell), Real(endless_air));
  }
  [[nodiscard]] WINDWARD_CELL Real ratio(int cell) const {
    return choose(inside(cell), read(sweep_.ratio, cell), Real(sweep_.inflow));
  }
  /// A jump across an edge or a coast is zero.
  [[nodiscard]] WINDWARD_CELL Real jump(int face) const {
    // Beyond an edge, both are the last cell.
    const Real jump = read(sweep_.ratio, face) - read(sweep_.ratio, face - 1);
    if (sweep_.land == nullptr) return jump;
    return choose(read(sweep_.land, face) + read(sweep_.land, face - 1) > 0.0, Real(0.0), jump);
  }

 private:
  WINDWARD_CELL static int near(Index distance) {
    return static_cast<int>(std::clamp(distance, -longest_axis, +longest_axis));
  }
  [[nodiscard]] WINDWARD_CELL bool inside(int cell) const {
    return !MindsEdges || sweep_.round || (cell >= lo_ && cell < hi_);
  }
  [[nodiscard]] WINDWARD_CELL Index offset(int i, int last) const {
    if (MindsEdges && sweep_.round) {
      while (i < lo_) i += hi_ - lo_;
      while (i >= hi_) i -= hi_ - lo_;
    } else if (MindsEdges) {
      i = std::min(std::max(i, lo_), last);
    }
    return first_ + i * sweep_.stride;
  }
  [[nodiscard]] WINDWARD_CELL Real read(const double* array, int cell) const {
    return load<Real>(array + offset(cell, hi_ - 1));
  }

  const Sweep& sweep_;
  Index first_;
  int lo_, hi_;
};

/// Where the air that crosses a face sets out from: all cells back to `face`, and `flux` more.
template <class Real>
struct Departure {
  int face;
  Real flux;
};

WINDWARD_CELL Departure<double> traced(const Line<double, true>& line, int face) {
  const double flux = line.flux(face);
  const int way = flux < 0 ? 1 : -1;
  const int donor = flux < 0 ? 0 : -1;
  double rest = abs(flux);
  for (; rest > line.air(face + donor); face += way) rest -= line.air(face + donor);
  return {face, times_sign(rest, flux)};
}

/// The tracer that crosses the departure of a face.
template <Scheme S, bool Long, class Real, bool MindsEdges>
WINDWARD_CELL Real crossing(const Line<Real, MindsEdges>& line, int face, Departure<Real> from,
                            bool keeps_sign) {
  const auto [cut, flux] = from;
  const auto jumps = each<2 * reach_of(S) - 1>(
      [&](int i) WINDWARD_LAMBDA { return line.jump(cut + i + 1 - reach_of(S)); });
  const Real held = upwind(flux, line.air(cut - 1), line.air(cut));
  Donor<Real> donor{upwind(flux, line.ratio(cut - 1), line.ratio(cut)),
                    abs(flux) * reciprocal(held), (1 - bound_margin) * held - abs(flux)};
  if constexpr (reach_of(S) < 3) {
    return carried<S>(flux, donor, jumps, keeps_sign);
  } else {
    const Sides<Real> lower{line.flux(face - 1), line.flux(face)};
    const Sides<Real> upper{line.flux(face), line.flux(face + 1)};
    if constexpr (!Long) {
      donor.room = upwind(flux, room_in<S>(line.air(face - 1), lower), room_in<S>(line.air(face), upper));
      return carried<S>(flux, donor, jumps, keeps_sign);
    }
    // The next cut on each side is as far off as the new air of the cell between the two faces. A
    // donor that either may cut too takes the straight line.
    const Real below = line.air(face - 1) - divergence(lower);
    const Real above = line.air(face) - divergence(upper);
    const auto crowded = (upwind(flux, below, above) < fma(Real(cut_margin), held, donor.room)) |
                         (upwind(flux, above, below) < fma(Real(cut_margin), held, abs(flux)));
    return choose(crowded, carried<Scheme::mc>(flux, donor, {jumps[1], jumps[2], jumps[3]}, keeps_sign),
                  carried<S>(flux, donor, jumps, keeps_sign));
  }
}

template <class Real>
struct Contents {
  Real air, tracer;
};

/// What the sweep leaves in the cell between two faces.
template <class Real, bool MindsEdges>
WINDWARD_CELL Contents<Real> arrived(const Line<Real, MindsEdges>& line, Departure<Real> low,
                                     Departure<Real> high, Sides<Real> crossings) {
  Contents<Real> whole{0.0, 0.0};
  for (int cell = low.face; cell < high.face; ++cell) {
    const Contents<Real> one{line.air(cell), line.air(cell) * line.ratio(cell)};
    whole = cell == low.face ? one : Contents<Real>{whole.air + one.air, whole.tracer + one.tracer};
  }
  return {whole.air - (high.flux - low.flux), whole.tracer - divergence(crossings)};
}

/// The last sweep closes the step, with decay and sources.
template <class Real>
WINDWARD_CELL void put(const Sweep& sweep, Index offset, Index row, Contents<Real> cell) {
  Real q = ratio_of(cell.tracer, cell.air, reciprocal(cell.air), sweep.form);
  if (sweep.out_air != nullptr) {
    store(sweep.out_air + offset, cell.air);
    return store(sweep.out + offset, q);
  }
  if (sweep.form == Form::density)
    q = sweep.areas != nullptr ? cell.tracer / Real(sweep.areas[row]) : cell.tracer;
  const Real gain = sweep.gain != nullptr ? load<Real>(sweep.gain + offset) : Real(0.0);
  store(sweep.out + offset, flushed(fma(Real(sweep.keep), q, gain)));
}

/// Sweeps any one cell.
template <Scheme S, bool Long>
WINDWARD_CELL void sweep_cell(const Sweep& sweep, Index offset, Index place, Index row) {
  const Line<double, true> line(sweep, offset, place);
  const auto from = each<2>([&](int face) WINDWARD_LAMBDA {
    return Long ? traced(line, face) : Departure<double>{face, line.flux(face)};
  });
  const Sides<double> crossings{crossing<S, Long>(line, 0, from[0], sweep.keeps_sign),
                                crossing<S, Long>(line, 1, from[1], sweep.keeps_sign)};
  put(sweep, offset, row, arrived(line, from[0], from[1], crossings));
}

/// The same for `Count` cells along the axis, which share their faces and know at once what to
/// read. It gives up, and returns false, if any face passes a whole cell.
template <Scheme S, bool Long, int Count, class Real, bool MindsEdges>
WINDWARD_CELL bool sweep_run(const Sweep& sweep, Index offset, Index place, Index row) {
  const Line<Real, MindsEdges> line(sweep, offset, place);
  const auto from = each<Count + 1>(
      [&](int face) WINDWARD_LAMBDA { return Departure<Real>{face, line.flux(face)}; });
  const auto crossings = each<Count + 1>([&](int face) WINDWARD_LAMBDA {
    return crossing<S, Long>(line, face, from[face], sweep.keeps_sign);
  });
  const auto cells = each<Count>([&](int i) WINDWARD_LAMBDA {
    return arrived(line, from[i], from[i + 1], {crossings[i], crossings[i + 1]});
  });
  bool far = false;
  each<Count + 1>([&](int face) WINDWARD_LAMBDA {
    const Real flux = from[face].flux;
    return far |= Long && any_above(abs(flux), upwind(flux, line.air(face - 1), line.air(face)));
  });
  if (far) return false;
  each<Count>([&](int i) WINDWARD_LAMBDA {
    put(sweep, offset + i * sweep.stride, sweep.axis == 1 ? row + i : row, cells[i]);
    return 0;
  });
  return true;
}

/// The work of a pass of one step, each part with the cells that it must cover.
struct PlainStep {
  std::pair<FirstAir, Box> start;
  std::vector<std::pair<Sweep, Box>> sweeps;

  static PlainStep of(const Pass& pass);
};

}  // namespace windward
