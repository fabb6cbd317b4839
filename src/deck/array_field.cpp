#include "deck/array_field.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "deck/deck_field.hpp"

namespace windward {
namespace {

/// How many half cells the first value lies above the first cell's centre.
int halves_above_centre(Stagger stagger) {
  if (stagger == Stagger::centres) return 0;
  return stagger == Stagger::upper || stagger == Stagger::inner ? 1 : -1;
}

}  // namespace

bool is_interpolated(const FieldSpec& field, const ArrayOutline& outline, int axis, bool on_sphere) {
  const auto& along = outline.coordinates[axis];
  return field.array()->interpolate.value_or(on_sphere) && along &&
         !(on_sphere && axis < 2 && along->only_count);
}

void refuse_curvilinear(const ArrayOutline& outline, int axis) {
  const auto& along = outline.coordinates[axis];
  if (axis == 2 || outline.curvilinear.empty() || (along && !along->only_count)) return;
  throw InputError(fmt::format(
      "{} has no coordinates along {} but the 2D ones {}, which are not used; regrid it to 1D "
      "coordinates, as `cdo remapbil` does, or if it is regular give a Cartesian grid.cells, "
      "grid.lower and grid.upper",
      outline.description, axis_names[axis], fmt::join(outline.curvilinear, " and ")));
}

void require_degrees(const ArrayOutline& outline, int axis) {
  refuse_curvilinear(outline, axis);
  const auto& along = outline.coordinates[axis];
  if (!along || along->in_degrees || along->units.empty() || along->only_count) return;
  throw InputError(fmt::format(
      "{} has {} in {}, but a sphere needs degrees of longitude and latitude; regrid it to those, "
      "or remove grid.geometry",
      outline.description, along->name, along->units));
}

ArrayField::ArrayField(FieldSpec spec, const Grid& grid, const Reading& reading)
    : spec_(std::move(spec)),
      grid_(grid),
      reading_(reading),
      series_(spec_.series(grid.dimensions, grid.on_sphere())) {
  if (reading.axis) on_faces_[*reading.axis] = true;
  for (int axis = 0; axis < 3; ++axis)
    interpolated_[axis] = is_interpolated(spec_, series_->outline(), axis, grid.on_sphere());
  // The deck knows better than coordinates that it contradicts.
  if (reading.axis && spec_.array()->stagger) interpolated_[*reading.axis] = false;
  maps_ = spec_.naming_errors([&] {
    check_fit();
    return place(on_faces_);
  });
  nearest_to_cells_ = place({});
  for (AxisMap& map : nearest_to_cells_) map = map.nearest();
  if (reading.nearest) maps_ = nearest_to_cells_;
}

Index ArrayField::count_along(int axis) const {
  const ArrayOutline& outline = series_->outline();
  // The last of the outer faces may well repeat the first one's longitude.
  const bool all = !outline.coordinates[axis] || (on_faces_[axis] && stagger() == Stagger::outer);
  return all ? outline.arrangement.shape[axis] : outline.coordinates[axis]->count();
}

void ArrayField::check_fit() const {
  const ArrayOutline& outline = series_->outline();
  Index3 faces = grid_.cells;
  if (reading_.axis) ++faces[*reading_.axis];
  for (int axis = 0; axis < 3; ++axis) {
    if (grid_.on_sphere() && axis < 2) require_degrees(outline, axis);
    if (interpolated_[axis]) continue;
    const auto& along = outline.coordinates[axis];
    if (along && along->uneven) {
      throw InputError(fmt::format("{} is not evenly spaced along {}: {}; give interpolate = true",
                                   outline.description, along->name, *along->uneven));
    }
    const Stagger own = on_faces_[axis] ? stagger() : Stagger::centres;
    const Index spare = count_along(axis) - grid_.cells[axis];
    if (spare == (own == Stagger::outer ? 1 : own == Stagger::inner ? -1 : 0)) continue;
    const bool repeats = count_along(axis) != outline.arrangement.shape[axis];
    throw InputError(fmt::format(
        "{}{} does not fit the grid, which needs {}{}; change grid.cells, or give {}",
        outline.description, repeats ? " less its repeated longitudes," : "",
        outline.arrangement.as_stored(grid_.cells),
        reading_.axis ? " for cells or " + outline.arrangement.as_stored(faces) + " for faces" : "",
        on_faces_[axis] && spec_.array()->stagger ? "another `stagger`"
        : on_faces_[axis] && spare == -1 ? "stagger = \"inner\" if it lacks the outermost faces"
        : along                          ? "`axes`, or interpolate = true"
                                         : "`axes`; without coordinates it cannot be interpolated"));
  }
}

AxisMaps ArrayField::place(const OnFaces& on_faces) const {
  AxisMaps maps;
  for (int axis = 0; axis < 3; ++axis) {
    if (interpolated_[axis]) {
      maps[axis] = AxisMap::by_coordinates(series_->outline().coordinates[axis].value(), grid_, axis,
                                           on_faces[axis], spec_.periodic[axis]);
      continue;
    }
    const int stored = on_faces_[axis] ? halves_above_centre(stagger()) : 0;
    maps[axis] = AxisMap::by_index(count_along(axis), (on_faces[axis] ? -1 : 0) - stored,
                                   spec_.periodic[axis] && count_along(axis) == grid_.cells[axis]);
  }
  return maps;
}

GridArray ArrayField::open(std::size_t level) const {
  return spec_.naming_errors([&] { return series_->open(level); });
}

void ArrayField::apply_scale(Patch& patch, const OnFaces& on_faces, const Index3& shift) const {
  const std::optional<Formula>& scale = spec_.array()->scale;
  if (!scale) return;
  const Patch factors = sample_formula(*scale, grid_, patch.box.shifted(shift), on_faces, 0);
  on_cores(patch.box.volume(), 1 << 16, [&](Index first, Index end) {
    for (Index i = first; i < end; ++i) patch.values[i] *= factors.values[i];
  });
}

Patch ArrayField::sample(const GridArray& level, const Box& box) const {
  const ArraySpec& array = *spec_.array();
  const bool on_grid = interpolated_ == std::array<bool, 3>{};
  Index3 shift{};
  if (reading_.axis && halves_above_centre(stagger()) > 0) shift[*reading_.axis] = 1;
  bool gaps = false;
  const auto read = [&](const Box& points) {
    Patch patch = level.read(points, gaps);
    if (gaps && array.missing)
      patch.transform([&](double value) { return std::isnan(value) ? *array.missing : value; });
    if (array.equals) {
      patch.transform([&](double value) {
        return std::isnan(value) ? value : static_cast<float>(value) == static_cast<float>(*array.equals);
      });
    }
    if (reading_.factor != 1) patch.transform([&](double value) { return value * reading_.factor; });
    if (on_grid) apply_scale(patch, stagger() == Stagger::centres ? OnFaces{} : on_faces_, shift);
    return patch;
  };
  Patch result = spec_.naming_errors([&] {
    Patch patch = resample(maps_, box, read);
    // A missing value counts only if the grid is made from it.
    for (Index i = 0; gaps && !array.missing && i < box.volume(); ++i) {
      if (!std::isnan(patch.values[i])) continue;
      for (const Index3& point : points_behind(maps_, box.cell(i))) {
        if (std::isnan(level.read(Box::around(point), gaps).values[0])) level.refuse_missing(point);
      }
      break;
    }
    return patch;
  });
  if (!on_grid) apply_scale(result, on_faces_, {});
  return checked_finite(std::move(result), grid_, on_faces_, spec_.where);
}

Patch ArrayField::presence(const GridArray& level, const Box& cells) const {
  return spec_.naming_errors([&] {
    return resample(nearest_to_cells_, cells, [&](const Box& points) {
      bool gaps = false;
      Patch patch = level.read(points, gaps);
      patch.transform([](double value) { return std::isnan(value) ? 0.0 : 1.0; });
      return patch;
    });
  });
}

bool ArrayField::lies_like(const ArrayField& other) const {
  for (int axis = 0; axis < 3; ++axis) {
    const auto& own = series_->outline().coordinates[axis];
    const auto& theirs = other.series_->outline().coordinates[axis];
    if (own && theirs && std::abs(std::remainder(own->first() - theirs->first(), own->spacing())) >
                             own->tolerance + theirs->tolerance)
      return false;
  }
  return stagger() == Stagger::centres && other.stagger() == Stagger::centres;
}

}  // namespace windward
