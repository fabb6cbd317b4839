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
  if (series->times().values.size() > 1) {
    throw InputError(
        fmt::format("{}: {} changes with time, as only a velocity may; choose one time, as in "
                    "select = {{ {} = 0 }}",
                    spec_.where, outline.description, outline.time_name));
  }
  const auto factor = spec_.array()->scale ? 1 : conversion(outline.units, spec_.units);
  if (!factor && spec_.array()->units) {
    throw InputError(fmt::format(
        R"({}: cannot convert its units, "{}", to {}; remove `units`, and give `scale` if it needs one)",
        spec_.where, outline.units,
        spec_.units.empty() ? "tracer.units, which are not given" : spec_.units));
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
  return checked_finite(std::get<Formula>(spec.source).sample(grid, box, on_faces, time), grid,
                        on_faces, spec.where);
}

}  // namespace windward
