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
  /// The flow is `weight` of the way from one to the other. A steady one is both.
  const double* later;
  double weight;
  double factor;

  template <class Real>
  [[nodiscard]] WINDWARD_CELL Real at(Index offset) const {
    const Real flux = load<Real>(earlier + offset);
    return factor * fma(Real(weight), load<Real>(later + offset) - flux, flux);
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
  struct Started {
    Real air, ratio;
  };

  template <class Real>
  [[nodiscard]] WINDWARD_CELL Started<Real> cell(Index offset, Index row) const {
    AirBudget<Real> budget;
    each<3>([&](int i) WINDWARD_LAMBDA {
      const auto& [fluxes, stride, is_long] = axes[i];
      if (i < count) budget.add({fluxes.at<Real>(offset), fluxes.at<Real>(offset + stride)}, is_long);
      return 0;
    });
    const Real own = areas != nullptr ? areas[row] : 1.0;
    const Real first = budget.first_air(own, divergent);
    return {first, ratio != nullptr ? load<Real>(q + offset) * (own / first) : Real(0.0)};
  }

  template <class Real>
  WINDWARD_CELL void put(Index offset, Started<Real> cell) const {
    store(air + offset, cell.air);
    if (ratio != nullptr) store(ratio + offset, cell.ratio);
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

  /// Whether `count` cells from a place, and those within their reach, lie inside the domain.
  [[nodiscard]] WINDWARD_CELL bool is_clear(Index place, Index count, Index reach) const {
    return place - reach >= lo && place + count + reach <= hi;
  }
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
  /// Those at some faces in a row. A jump across an edge or a coast is zero.
  template <int Count>
  [[nodiscard]] WINDWARD_CELL auto jumps(int first) const {
    // Beyond an edge, both cells are the last one.
    const auto cells = [&](const double* array) WINDWARD_LAMBDA {
      return each<Count + 1>([&](int i) WINDWARD_LAMBDA { return read(array, first - 1 + i); });
    };
    const auto ratio = cells(sweep_.ratio);
    auto jumps = each<Count>([&](int i) WINDWARD_LAMBDA { return ratio[i + 1] - ratio[i]; });
    if (sweep_.land == nullptr) return jumps;
    const auto land = cells(sweep_.land);
    return each<Count>([&](int i) WINDWARD_LAMBDA {
      return choose(land[i] + land[i + 1] > 0.0, Real(0.0), jumps[i]);
    });
  }

 private:
  WINDWARD_CELL static int near(Index distance) {
    return static_cast<int>(std::clamp(distance, -longest_axis, +longest_axis));
  }
  WINDWARD_CELL static int wrapped(int i, int count) {
    while (i < 0) i += count;
    while (i >= count) i -= count;
    return i;
  }
  [[nodiscard]] WINDWARD_CELL bool inside(int cell) const {
    return !MindsEdges || sweep_.round || (cell >= lo_ && cell < hi_);
  }
  [[nodiscard]] WINDWARD_CELL Index offset(int i, int last) const {
    if (MindsEdges && (i < lo_ || i >= hi_))
      i = sweep_.round ? lo_ + wrapped(i - lo_, hi_ - lo_) : std::min(std::max(i, lo_), last);
    return first_ + i * sweep_.stride;
  }
  [[nodiscard]] WINDWARD_CELL Real read(const double* array, int cell) const {
    return load<Real>(array + offset(cell, hi_ - 1));
  }

  const Sweep& sweep_;
  Index first_;
  int lo_, hi_;
};

/// What `Count` cells of a line read if no face passes a whole cell, read all at once.
template <Scheme S, int Count, class Real>
class Stretch {
 public:
  template <bool MindsEdges>
  WINDWARD_CELL explicit Stretch(const Line<Real, MindsEdges>& line)
      : flux_(each<Count + 3>([&](int i) WINDWARD_LAMBDA { return line.flux(reach > 2 ? i - 1 : std::clamp(i - 1, 0, +Count)); })),
        air_(each<Count + 2>([&](int i) WINDWARD_LAMBDA { return line.air(i - 1); })),
        ratio_(each<Count + 2>([&](int i) WINDWARD_LAMBDA { return line.ratio(i - 1); })),
        jumps_(line.template jumps<Count + 2 * reach - 1>(1 - reach)) {}

  [[nodiscard]] WINDWARD_CELL Real flux(int face) const { return flux_[face + 1]; }
  [[nodiscard]] WINDWARD_CELL Real air(int cell) const { return air_[cell + 1]; }
  [[nodiscard]] WINDWARD_CELL Real ratio(int cell) const { return ratio_[cell + 1]; }
  template <int Some>
  [[nodiscard]] WINDWARD_CELL auto jumps(int first) const {
    return each<Some>([&](int i) WINDWARD_LAMBDA { return jumps_[first + reach - 1 + i]; });
  }

 private:
  static constexpr int reach = reach_of(S);
  std::array<Real, Count + 3> flux_;
  std::array<Real, Count + 2> air_, ratio_;
  std::array<Real, Count + 2 * reach - 1> jumps_;
};

/// Where the air that crosses a face sets out from: all cells back to `face`, and `flux` more.
template <class Real>
struct Departure {
  int face;
  Real flux;
};

template <bool Long, bool MindsEdges>
WINDWARD_CELL Departure<double> traced(const Line<double, MindsEdges>& line, int face) {
  const double flux = line.flux(face);
  const int way = flux < 0 ? 1 : -1;
  const int donor = flux < 0 ? 0 : -1;
  double rest = abs(flux);
  for (; Long && rest > line.air(face + donor); face += way) rest -= line.air(face + donor);
  return {face, times_sign(rest, flux)};
}

template <class Cells>
WINDWARD_CELL bool passes_whole_cell(const Cells& line, int face) {
  const auto flux = line.flux(face);
  return any_of<decltype(line.flux(0))>(abs(flux) > upwind(flux, line.air(face - 1), line.air(face)));
}

/// The tracer that crosses the departure of a face. `Cells` is a Line or a Stretch.
template <Scheme S, bool Long, class Cells, class Real>
WINDWARD_CELL Real crossing(const Cells& line, int face, Departure<Real> from, bool keeps_sign) {
  const auto [cut, flux] = from;
  const auto jumps = line.template jumps<2 * reach_of(S) - 1>(cut + 1 - reach_of(S));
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
    const Real curved = carried<S>(flux, donor, jumps, keeps_sign);
    if (!any_of<Real>(crowded)) return curved;
    const std::array nearest{jumps[1], jumps[2], jumps[3]};
    return choose(crowded, carried<Scheme::mc>(flux, donor, nearest, keeps_sign), curved);
  }
}

template <class Real>
struct Contents {
  Real air, tracer;
};

/// What the sweep leaves in the cell between two faces.
template <class Cells, class Real>
WINDWARD_CELL Contents<Real> arrived(const Cells& line, Departure<Real> low, Departure<Real> high,
 Sides<Real> crossings) {
  Contents<Real> whole{0.0, 0.0};
  for (int cell = low.face; cell < high.face; ++cell) {
    const Contents<Real> one{line.air(cell), line.air(cell) * line.ratio(cell)};
    whole = cell == low.face ? one : Contents<Real>{whole.air + one.air, whole.tracer + one.tracer};
  }
  return {whole.air - (high.flux - low.flux), whole.tracer - divergence(crossings)};
}

/// Stores the cell that lies so many `on` along the axis from another. The last sweep closes the
/// step, with decay and sources.
template <class Real>
WINDWARD_CELL void put(const Sweep& sweep, Index offset, Index row, int on, Contents<Real> cell) {
  offset += on * sweep.stride;
  row += sweep.axis == 1 ? on : 0;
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

/// Sweeps any `count` cells along the axis, one after another.
template <Scheme S, bool Long>
WINDWARD_CELL void sweep_cells(const Sweep& sweep, Index offset, Index place, Index row, int count) {
  const Line<double, true> line(sweep, offset, place);
  Departure<double> low{};
  double below = 0;
  for (int face = 0; face <= count; ++face) {
    const Departure<double> high = traced<Long>(line, face);
    const double above = crossing<S, Long>(line, face, high, sweep.keeps_sign);
    if (const int cell = face - 1; cell >= 0) put(sweep, offset, row, cell, arrived(line, low, high, {below, above}));
    low = high;
    below = above;
  }
}

/// The same for `Count` cells at once. It gives up, and returns false, if any face passes a whole
/// cell.
template <Scheme S, bool Long, int Count, class Real, bool MindsEdges>
WINDWARD_CELL bool sweep_stretch(const Sweep& sweep, Index offset, Index place, Index row) {
  const Stretch<S, Count, Real> line(Line<Real, MindsEdges>(sweep, offset, place));
  bool far = false;
  each<Count + 1>([&](int face) WINDWARD_LAMBDA { return far |= Long && passes_whole_cell(line, face); });
  if (far) return false;
  const auto from = each<Count + 1>(
      [&](int face) WINDWARD_LAMBDA { return Departure<Real>{face, line.flux(face)}; });
  const auto crossings = each<Count + 1>([&](int face) WINDWARD_LAMBDA {
    return crossing<S, Long>(line, face, from[face], sweep.keeps_sign);
  });
  each<Count>([&](int i) WINDWARD_LAMBDA {
    put(sweep, offset, row, i, arrived(line, from[i], from[i + 1], {crossings[i], crossings[i + 1]}));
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
