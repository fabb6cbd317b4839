#include "deck/deck_field.hpp"

#include <fmt/format.h>

#include "deck/array_field.hpp"
#include "files/units.hpp"

namespace windward {

DeckField::DeckField(FieldSpec spec, const Grid& grid, bool mask)
    : spec_(std::move(spec)), grid_(grid) {
  const auto series = spec_.series(grid.dimensions, grid.on_sphere());
  if (!series) return;
  const ArrayOutline& outline = series->outline();
  if (series->changes()) {
    throw InputError(fmt::format(
        "{}: {} changes with time, as only a velocity may; choose one time, as in select = {{ {} = 0 }}",
        spec_.where, outline.description, outline.time_name));
  }
  const auto factor = spec_.array()->scale ? 1 : conversion(outline.units, spec_.units);
  if (!factor && spec_.array()->units) {
    throw InputError(fmt::format(
        R"({}: cannot convert its units, "{}", to {}; remove `units`, and give `scale` if it needs one)",
        spec_.where, outline.units, spec_.units.empty() ? "tracer.units, which are not given" : spec_.units));
  }
  array_ = std::make_shared<ArrayField>(
      spec_, grid, ArrayField::Reading{.factor = factor.value_or(1), .nearest = mask});
  level_ = std::make_shared<GridArray>(array_->open(0));
}

Patch DeckField::sample(const Box& box, double time) const {
  return array_ ? array_->sample(*level_, box) : sample_without_files(spec_, grid_, box, {}, time);
}

Patch sample_without_files(const FieldSpec& spec, const Grid& grid, const Box& box,
                           const OnFaces& on_faces, double time) {
  if (const auto value = spec.number()) return Patch(box, *value);
  return checked_finite(sample_formula(std::get<Formula>(spec.source), grid, box, on_faces, spec.start + time),
                        grid, on_faces, spec.where);
}

Patch sample_formula(const Formula& formula, const Grid& grid, const Box& box,
                     const OnFaces& on_faces, double time) {
  const bool uses_time = formula.uses("t");
  return fill_in_parallel(box, [&] {
    return
        [&, at = Formula::Evaluator(formula)](const Index3& cell, std::span<double> run) mutable {
          for (int a = 0; a < 3; ++a) at[a] = grid.coordinate(a, cell[a], on_faces[a]);
          if (uses_time) at[3] = time;
          for (Index i = 0; i < std::ssize(run); ++i) {
            at[0] = grid.coordinate(0, cell[0] + i, on_faces[0]);
            run[i] = at.value();
          }
        };
  });
}

}  // namespace windward
