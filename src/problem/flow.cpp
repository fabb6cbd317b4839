#include "problem/flow.hpp"

#include <fmt/format.h>

#include <cmath>
#include <mutex>

#include "core/decomposition.hpp"
#include "core/parallel.hpp"

namespace windward {
namespace {

/// Ties go to the first cell, so that every layout names the same one.
void keep_faster(Outflow& fastest, const Outflow& other) {
  if (other.rate > fastest.rate || (other.rate == fastest.rate && other.cell < fastest.cell)) {
    fastest = other;
  }
}

void merge(FlowSurvey& all, const FlowSurvey& part) {
  keep_faster(all.forward, part.forward);
  keep_faster(all.backward, part.backward);
  keep_faster(all.convergence, part.convergence);
  for (int axis = 0; axis < 2; ++axis)
    all.clash[axis] = std::max(all.clash[axis], part.clash[axis]);
}

Index3 next_along(int axis, Index3 cell) {
  ++cell[axis];
  return cell;
}

}  // namespace

FaceFlow::FaceFlow(const Flow& flow, const Grid& grid, const Numerics& numerics)
    : grid_(grid), numerics_(numerics) {
  if (flow.streamfunction)
    streamfunction_ = source_of(*flow.streamfunction, grid, {true, true, false}, "streamfunction");
  for (int axis = 0; axis < 3; ++axis) {
    const Field& speed = flow.velocity[axis];
    components_[axis] = source_of(speed, grid, {axis == 0, axis == 1, axis == 2},
                                  fmt::format("velocity[{}]", axis));
    if (numerics.uniform)
      uniform_rates_[axis] = std::abs(std::get<double>(speed)) / grid.spacing(axis);
  }
}

Patch FaceFlow::given_rates(int axis, const Box& faces) const {
  if (!streamfunction_) {
    Patch rates = components_[axis](faces);
    rates.transform([spacing = grid_.spacing(axis)](double speed) { return speed / spacing; });
    return rates;
  }
  // What crosses a face is the difference of the stream function between its two ends.
  const int across = 1 - axis;
  const Patch corners = streamfunction_(faces.with(across, faces.lo[across], faces.hi[across] + 1));
  const double area = (axis == 0 ? 1 : -1) * grid_.cell_volume();
  Patch rates(faces);
  on_cores(faces.extent(1), 4, [&](Index first, Index end) {
    for_each_cell(faces.with(1, faces.lo[1] + first, faces.lo[1] + end), [&](const Index3& face) {
      rates[face] = (corners[next_along(across, face)] - corners[face]) / area;
    });
  });
  return rates;
}

Patch FaceFlow::rates(int axis, const Box& faces) const {
  // A periodic axis's last face is its first, and a wall's faces carry nothing.
  const Boundary boundary = numerics_.boundary[axis];
  const Box carrying = grid_.box().with(axis, boundary == Boundary::wall ? 1 : 0,
                                        grid_.cells[axis] + (boundary == Boundary::open ? 1 : 0));
  if (faces.intersect(carrying) == faces) return given_rates(axis, faces);
  Patch result(faces);
  for (const Image& image : images(faces, carrying.hi, numerics_.periodic())) {
    const Box source = image.source.intersect(carrying);
    if (!source.empty()) result.paste(given_rates(axis, source), image.shift);
  }
  return result;
}

void FaceFlow::survey_slab(const Box& slab, FlowSurvey& found) const {
  std::vector<std::pair<int, Patch>> faces;
  for (int axis = 0; axis < 3; ++axis) {
    if (!numerics_.moving[axis]) continue;
    faces.emplace_back(axis, rates(axis, slab.with(axis, slab.lo[axis], slab.hi[axis] + 1)));
  }
  std::mutex merging;
  on_cores(slab.extent(1), 4, [&](Index first, Index end) {
    FlowSurvey part;
    for_each_cell(slab.with(1, slab.lo[1] + first, slab.lo[1] + end), [&](const Index3& cell) {
      FlowSurvey here{{0, cell}, {0, cell}};
      for (const auto& [axis, rate] : faces) {
        const double below = rate[cell];
        const double above = rate[next_along(axis, cell)];
        here.forward.rate += std::max(above, 0.0) - std::min(below, 0.0);
        here.backward.rate += std::max(below, 0.0) - std::min(above, 0.0);
      }
      here.convergence = {here.backward.rate - here.forward.rate, cell};
      merge(part, here);
    });
    const std::lock_guard lock(merging);
    merge(found, part);
  });
}

double FaceFlow::clash_with_edges(int axis, const Box& slab) const {
  double clash = 0;
  for (const Index edge : {Index{0}, grid_.cells[axis]}) {
    if (slab.lo[axis] != edge && slab.hi[axis] != edge) continue;
    const Box faces = slab.with(axis, edge, edge + 1);
    const Patch given = given_rates(axis, faces);
    const Patch used = rates(axis, faces);
    for (Index i = 0; i < faces.volume(); ++i) {
      clash = std::max(clash, std::abs(given.values[i] - used.values[i]));
    }
  }
  return clash;
}

FlowSurvey FaceFlow::survey(const Communicator& ranks) const {
  FlowSurvey found;
  if (numerics_.uniform) {
    for (const double rate : uniform_rates_) found.forward.rate += rate;
    return {found.forward, found.forward};
  }

  const Decomposition shares(numerics_, choose_split(numerics_, grid_.dimensions, ranks.size()));
  ranks.together([&] {
    for (const Box& slab : slabs(shares.box(ranks.rank()))) {
      survey_slab(slab, found);
      for (int axis = 0; axis < 2 && streamfunction_; ++axis) {
        found.clash[axis] = std::max(found.clash[axis], clash_with_edges(axis, slab));
      }
    }
  });
  for (const FlowSurvey& part : ranks.concatenate(std::vector{found})) merge(found, part);
  return found;
}

}  // namespace windward
