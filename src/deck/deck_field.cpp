#include "deck/deck_field.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "files/grid_array.hpp"

namespace windward {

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
  if (const auto* formula = std::get_if<Formula>(&spec_.source)) {
    return checked_finite(evaluate(*formula, box, on_faces_, time), grid_, on_faces_, spec_.where);
  }
  return averaged_axis_ ? mean_of_cells(box, *averaged_axis_) : read(box);
}

Patch DeckField::evaluate(const Formula& formula, const Box& box,
                          const std::array<bool, 3>& on_faces, double time) const {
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
  return checked_finite(std::move(patch), grid_, on_faces_, spec_.where);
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

std::shared_ptr<const GridArray> open_on_grid(const FieldSpec& field,
                                              std::optional<int> dimensions) {
  const auto* spec = std::get_if<ArraySpec>(&field.source);
  if (spec == nullptr) return nullptr;
  try {
    return std::make_shared<GridArray>(*spec, dimensions);
  } catch (const InputError& error) {
    throw InputError(field.where + ": " + error.what());
  }
}

}  // namespace windward
