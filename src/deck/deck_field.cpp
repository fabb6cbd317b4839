#include "deck/deck_field.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "files/grid_array.hpp"

namespace windward {
namespace {

constexpr Index grain = 1 << 14;

/// Shares a box among the cores, and calls `start()` on each for a function that fills a run of
/// cells along x.
template <class Start>
Patch fill_in_parallel(const Box& box, Start start) {
  Patch patch = Patch::unfilled(box);
  on_cores(box.volume(), grain, [&](Index first, Index end) {
    auto fill_run = start();
    while (first < end) {
      const Index3 cell = box.cell(first);
      const Index count = std::min(box.hi[0] - cell[0], end - first);
      fill_run(cell, std::span(&patch.values[first], count));
      first += count;
    }
  });
  return patch;
}

}  // namespace

DeckField::DeckField(FieldSpec spec, const Grid& grid, const std::array<bool, 3>& on_faces,
             const std::array<bool, 3>& periodic)
    : spec_(std::move(spec)), grid_(grid), on_faces_(on_faces), periodic_(periodic) {
  array_ = open_on_grid(spec_, grid.dimensions);
  if (!array_) return;

  Index3 points = grid.cells;
  for (int axis = 0; axis < 3; ++axis) {
    if (!on_faces[axis]) continue;
    ++points[axis];
    if (array_->shape() == grid.cells) averaged_axis_ = axis;
  }
  if (array_->shape() != points && !averaged_axis_) {
    throw InputError(fmt::format(
        "{}: {} does not fit the grid, which needs {}{}; change grid.cells, or give `axes`",
        spec_.where, array_->array().description(), array_->as_stored(grid.cells),
        points == grid.cells ? "" : " for cells or " + array_->as_stored(points) + " for faces"));
  }
}

Patch DeckField::sample(const Box& box, double time) const {
  if (const auto value = spec_.number()) return Patch(box, *value);
  if (const auto* random = std::get_if<Noise>(&spec_.source)) return generate(*random, box);
  if (const auto* formula = std::get_if<Formula>(&spec_.source)) {
    return checked(evaluate(*formula, box, on_faces_, time));
  }
  return averaged_axis_ ? mean_of_cells(box, *averaged_axis_) : read(box);
}

Patch DeckField::evaluate(const Formula& formula, const Box& box, const std::array<bool, 3>& on_faces,
                      double time) const {
  const bool uses_time = formula.uses("t");
  const bool uses_x = formula.uses("x");
  return fill_in_parallel(box, [&] {
    return
        [&, at = Formula::Evaluator(formula)](const Index3& cell, std::span<double> run) mutable {
          for (int a = 0; a < 3; ++a) at[a] = grid_.coordinate(a, cell[a], on_faces[a]);
          if (uses_time) at[3] = time;
          if (!uses_x) return std::fill(run.begin(), run.end(), at.value());
          for (Index i = 0; i < std::ssize(run); ++i) {
            at[0] = grid_.coordinate(0, cell[0] + i, on_faces[0]);
            run[i] = at.value();
          }
        };
  });
}

Patch DeckField::read(const Box& box) const {
  Patch patch = array_->read(box);
  if (const auto& scale = std::get<ArraySpec>(spec_.source).scale) {
    const Patch factors =
        evaluate(*scale, box, averaged_axis_ ? std::array<bool, 3>{} : on_faces_, 0);
    for (Index i = 0; i < box.volume(); ++i) patch.values[i] *= factors.values[i];
  }
  return checked(std::move(patch));
}

Patch DeckField::generate(const Noise& random, const Box& box) const {
  const Box points = grid_.box().grown({{}, {1, 1, 1}});
  return fill_in_parallel(box, [&] {
    return [&](const Index3& cell, std::span<double> run) {
      Index position = points.position(cell);
      for (double& value : run) {
        value = random.low + (random.high - random.low) * noise(random.seed, position++);
      }
    };
  });
}

Patch DeckField::mean_of_cells(const Box& faces, int axis) const {
  Patch cells(faces.with(axis, faces.lo[axis] - 1, faces.hi[axis]));
  for (const Image& image : images(cells.box, grid_.cells, periodic_)) {
    cells.paste(read(image.source), image.shift);
  }
  Patch result(faces);
  for_each_cell(faces, [&](const Index3& above) {
    Index3 below = above;
    --below[axis];
    if (!periodic_[axis] && (above[axis] == 0 || above[axis] == grid_.cells[axis])) {
      result[above] = cells[above[axis] == 0 ? above : below];
    } else {
      result[above] = 0.5 * (cells[below] + cells[above]);
    }
  });
  return result;
}

Patch DeckField::checked(Patch patch) const {
  std::atomic<bool> finite = true;
  on_cores(patch.box.volume(), grain, [&](Index first, Index end) {
    if (!std::all_of(patch.values.begin() + first, patch.values.begin() + end,
                     [](double v) { return std::isfinite(v); }))
      finite = false;
  });
  if (finite) return patch;

  const auto bad = std::ranges::find_if(patch.values, [](double v) { return !std::isfinite(v); });
  const Index3 cell = patch.box.cell(bad - patch.values.begin());
  std::vector<std::string> place(grid_.dimensions);
  for (int a = 0; a < grid_.dimensions; ++a) {
    place[a] = fmt::format("{} = {:g}", axis_names[a], grid_.coordinate(a, cell[a], on_faces_[a]));
  }
  throw InputError(fmt::format("{}: the value at index {}, where {}, is {}; it must be finite",
                               spec_.where, cell_text(cell, grid_.dimensions),
                               fmt::join(place, ", "), canonical(*bad)));
}

}  // namespace windward
