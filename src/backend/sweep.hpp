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

#include <climits>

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

  template <class Real, int Count>
  [[nodiscard]] WINDWARD_CELL Started<Real> cell(Index offset, Index row) const {
    AirBudget<Real> budget;
    each<Count>([&](int i) WINDWARD_LAMBDA {
      const auto& [fluxes, stride, is_long] = axes[i];
      budget.add({fluxes.at<Real>(offset), fluxes.at<Real>(offset + stride)}, is_long);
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

/// A line of cells along a sweep, as seen from one of them. Face i is below cell i. The rules at
/// edges and coasts are all here; a line that is clear of the edges need not mind them.
template <class Real, bool MindsEdges>
class Line {
 public:
  /// From the cell at that offset, whose index along the axis is `place`.
  WINDWARD_CELL Line(const Sweep& sweep, Index offset, Index stride, Index place)
      : sweep_(sweep),
        first_(offset),
        stride_(stride),
        lo_(near(sweep.lo - place)),
        hi_(near(sweep.hi - place)),
        seam_(sweep.round ? hi_ - 1 : INT_MAX),
        at_(MindsEdges && seam_ == -1 ? lo_ : 0) {}

  /// To be seen from the next cell, or from the one that a copy is seen from.
  WINDWARD_CELL void step(bool up) { at_ = up ? after() : before(); }
  WINDWARD_CELL void go_to(const Line& copy) { at_ = copy.at_; }

  [[nodiscard]] WINDWARD_CELL Real flux(int face) const {
    return sweep_.fluxes.at<Real>(moved(face).offset(hi_));
  }
  /// Beyond an edge lies one endless cell, of what flows in.
  [[nodiscard]] WINDWARD_CELL Real air(int cell) const {
    return choose(moved(cell).inside(), read(sweep_.air, cell), Real(endless_air));
  }
  [[nodiscard]] WINDWARD_CELL Real ratio(int cell) const {
    return choose(moved(cell).inside(), read(sweep_.ratio, cell), Real(sweep_.inflow));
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
  [[nodiscard]] WINDWARD_CELL Line moved(int cells) const {
    Line line = *this;
    for (int i = 0; i < std::abs(cells); ++i) line.step(cells > 0);
    return line;
  }
  [[nodiscard]] WINDWARD_CELL int after() const {
    return MindsEdges && at_ == seam_ ? lo_ : at_ + 1;
  }
  [[nodiscard]] WINDWARD_CELL int before() const {
    return MindsEdges && sweep_.round && at_ == lo_ ? seam_ : at_ - 1;
  }
  [[nodiscard]] WINDWARD_CELL bool inside() const {
    return !MindsEdges || (at_ >= lo_ && at_ < hi_);
  }
  [[nodiscard]] WINDWARD_CELL Index offset(int last) const {
    return first_ + (MindsEdges ? std::min(std::max(at_, lo_), last) : at_) * stride_;
  }
  [[nodiscard]] WINDWARD_CELL Real read(const double* array, int cell) const {
    return load<Real>(array + moved(cell).offset(hi_ - 1));
  }

  const Sweep& sweep_;
  Index first_, stride_;
  /// Counted from the cell that it was made from: the domain, the last cell of a round axis, and
  /// the cell that it is now seen from.
  int lo_, hi_, seam_, at_;
};

/// Where the air that crosses a face sets out from: all cells back to a `cut`, which is so many
/// faces `on` from it, and `flux` more. `Cells` is a Line, seen from the cell above the cut.
template <class Cells, class Real>
struct Departure {
  Cells cut;
  int on;
  Real flux;
};

/// What `Count` cells of a line read if no face passes a whole cell, read all at once.
template <Scheme S, int Count, class Real>
class Stretch {
 public:
  template <bool MindsEdges>
  WINDWARD_CELL explicit Stretch(const Line<Real, MindsEdges>& line)
      : flux_(each<Count + 3>([&](int i) WINDWARD_LAMBDA {
          return line.flux(reach > 2 ? i - 1 : std::clamp(i - 1, 0, +Count));
        })),
        air_(each<Count + 2>([&](int i) WINDWARD_LAMBDA { return line.air(i - 1); })),
        ratio_(each<Count + 2>([&](int i) WINDWARD_LAMBDA { return line.ratio(i - 1); })),
        jumps_(line.template jumps<Count + 2 * reach - 1>(1 - reach)) {}

  /// It stands in for a Line.
  struct View {
    const Stretch* all;
    int at;

    WINDWARD_CELL void step(bool up) { at += up ? 1 : -1; }
    [[nodiscard]] WINDWARD_CELL Real flux(int face) const { return all->flux_[at + face + 1]; }
    [[nodiscard]] WINDWARD_CELL Real air(int cell) const { return all->air_[at + cell + 1]; }
    [[nodiscard]] WINDWARD_CELL Real ratio(int cell) const { return all->ratio_[at + cell + 1]; }
    template <int Some>
    [[nodiscard]] WINDWARD_CELL auto jumps(int first) const {
      return each<Some>([&](int i)
                            WINDWARD_LAMBDA { return all->jumps_[at + first + reach - 1 + i]; });
    }
  };

  /// Of a face that passes no whole cell.
  [[nodiscard]] WINDWARD_CELL Departure<View, Real> departure(int face) const {
    return {{this, face}, 0, flux_[face + 1]};
  }
  [[nodiscard]] WINDWARD_CELL bool passes_whole_cell(int face) const {
    const Real flux = flux_[face + 1];
    return any_of<Real>(abs(flux) > upwind(flux, air_[face], air_[face + 1]));
  }

 private:
  static constexpr int reach = reach_of(S);
  std::array<Real, Count + 3> flux_;
  std::array<Real, Count + 2> air_, ratio_;
  std::array<Real, Count + 2 * reach - 1> jumps_;
};

/// Of the face below the cell that a line is seen from.
template <bool Long, bool MindsEdges>
WINDWARD_CELL auto traced(const Line<double, MindsEdges>& line) {
  const double flux = line.flux(0);
  const bool up = flux < 0;
  Line<double, MindsEdges> cell = line;
  int passed = 0;
  double rest = abs(flux);
  if constexpr (Long) {
    if (!up) cell.step(false);
    for (; rest > cell.air(0); cell.step(up), ++passed) rest -= cell.air(0);
    if (!up) cell.step(true);
  }
  return Departure<decltype(cell), double>{cell, up ? passed : -passed, times_sign(rest, flux)};
}

/// The tracer that crosses the departure of the face below the cell that a `line` is seen from.
template <Scheme S, bool Long, class Cells, class Real>
WINDWARD_CELL Real crossing(const Cells& line, const Departure<Cells, Real>& from,
                            bool keeps_sign) {
  const Cells& cut = from.cut;
  const Real flux = from.flux;
  const auto jumps = cut.template jumps<2 * reach_of(S) - 1>(1 - reach_of(S));
  const Real held = upwind(flux, cut.air(-1), cut.air(0));
  Donor<Real> donor{upwind(flux, cut.ratio(-1), cut.ratio(0)), reciprocal(held),
                    (1 - bound_margin) * held - abs(flux)};
  if constexpr (reach_of(S) < 3) {
    return carried<S>(flux, donor, jumps, keeps_sign);
  } else {
    const Sides<Real> lower{line.flux(-1), line.flux(0)};
    const Sides<Real> upper{line.flux(0), line.flux(1)};
    if constexpr (!Long) {
      donor.room = upwind(flux, room_in<S>(line.air(-1), lower), room_in<S>(line.air(0), upper));
      return carried<S>(flux, donor, jumps, keeps_sign);
    }
    // The next cut on each side is as far off as the new air of the cell between the two faces. A
    // donor that either may cut too takes the straight line.
    const Real below = line.air(-1) - divergence(lower);
    const Real above = line.air(0) - divergence(upper);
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

/// What the sweep leaves in a cell, from the departure of its lower face and the `on` and `flux` of
/// its upper one.
template <class Cells, class Real>
WINDWARD_CELL Contents<Real> arrived(const Departure<Cells, Real>& low, int on, Real flux,
                                     Sides<Real> crossings) {
  Contents<Real> whole{0.0, 0.0};
  Cells cell = low.cut;
  for (int i = low.on; i <= on; ++i, cell.step(true)) {
    const Contents<Real> one{cell.air(0), cell.air(0) * cell.ratio(0)};
    whole = i == low.on ? one : Contents<Real>{whole.air + one.air, whole.tracer + one.tracer};
  }
  return {whole.air - (flux - low.flux), whole.tracer - divergence(crossings)};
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
WINDWARD_CELL void sweep_cells(const Sweep& sweep, Index offset, Index place, Index row,
                               int count) {
  Line<double, true> line(sweep, offset, sweep.stride, place);
  Departure<Line<double, true>, double> low{line, 0, 0};
  double below = 0;
  for (int cell = -1; cell < count; ++cell, line.step(true)) {
    const auto high = traced<Long>(line);
    const double above = crossing<S, Long>(line, high, sweep.keeps_sign);
    if (cell >= 0) put(sweep, offset, row, cell, arrived(low, high.on, high.flux, {below, above}));
    low.cut.go_to(high.cut);
    low.on = high.on;
    low.flux = high.flux;
    below = above;
  }
}

/// The same for `Count` cells at once. It gives up, and returns false, if any face passes a whole
/// cell.
template <Scheme S, bool Long, int Count, class Real, bool MindsEdges>
WINDWARD_CELL bool sweep_stretch(const Sweep& sweep, Index offset, Index place, Index row) {
  const Stretch<S, Count, Real> cells(Line<Real, MindsEdges>(sweep, offset, sweep.stride, place));
  bool far = false;
  each<Count + 1>([&](int face)
                      WINDWARD_LAMBDA { return far |= Long && cells.passes_whole_cell(face); });
  if (far) return false;
  const auto from =
      each<Count + 1>([&](int face) WINDWARD_LAMBDA { return cells.departure(face); });
  const auto crossings = each<Count + 1>([&](int face) WINDWARD_LAMBDA {
    return crossing<S, Long>(from[face].cut, from[face], sweep.keeps_sign);
  });
  each<Count>([&](int i) WINDWARD_LAMBDA {
    put(sweep, offset, row, i,
        arrived(from[i], 0, from[i + 1].flux, {crossings[i], crossings[i + 1]}));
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
