#include "deck/array_grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "deck/deck_field.hpp"
#include "files/grid_array.hpp"

namespace windward {
namespace {

/// `coordinates` as those of cells, given that they may be of faces.
Coordinates of_cells(Coordinates coordinates, Index cells) {
  if (coordinates.count == cells + 1) {
    coordinates.first += coordinates.spacing / 2;
    coordinates.count = cells;
  }
  return coordinates;
}

double last_of(const Coordinates& c) {
  return c.first + static_cast<double>(c.count - 1) * c.spacing;
}

bool agree(const Coordinates& a, const Coordinates& b) {
  const double tolerance = a.tolerance + b.tolerance;
  return a.count == b.count && std::abs(a.first - b.first) <= tolerance &&
         std::abs(last_of(a) - last_of(b)) <= tolerance;
}

std::string text_of(const Coordinates& c) {
  return fmt::format("{} from {:g} to {:g}", count_text(c.count, "cell"), c.first, last_of(c));
}

/// Metres in a degree of latitude, on a sphere of the Earth's mean radius.
constexpr int metres_per_degree = 111195;

void check_units(const FieldSpec& wind, const GridArray& array, int axis,
                 std::vector<std::string>& warnings) {
  const std::string units = array.array().units();
  if (std::get<ArraySpec>(wind.source).scale || lower_case(units).starts_with("deg")) return;
  const std::string cure = fmt::format(
      "for winds in m/s, give velocity.x scale = \"1/({0}*max(cos(y*pi/180), 0.1))\" and "
      "velocity.y scale = \"1/{0}\"",
      metres_per_degree);
  if (!units.empty()) {
    throw InputError(fmt::format("{}: the wind is in {}, but {} is in degrees; {}", wind.where,
                                 units, axis_names[axis], cure));
  }
  warnings.push_back(fmt::format("{}: has no units, and is taken as degrees per unit of time; {}",
                                 wind.where, cure));
}

}  // namespace

std::optional<Grid> grid_of_arrays(const std::vector<FieldSpec>& fields) {
  std::optional<Grid> grid;
  std::array<std::optional<Coordinates>, 3> fewest;
  for (const FieldSpec& field : fields) {
    const auto array = open_on_grid(field, grid ? std::optional(grid->dimensions) : std::nullopt);
    if (!array) continue;
    if (!grid) grid = Grid{array->dimensions()};
    // An array of faces has one more than there are cells.
    for (int axis = 0; axis < grid->dimensions; ++axis) {
      const auto& found = array->coordinates()[axis];
      if (found && (!fewest[axis] || found->count < fewest[axis]->count)) fewest[axis] = found;
    }
  }
  for (int axis = 0; grid && axis < grid->dimensions; ++axis) {
    if (!fewest[axis]) {
      throw InputError(
          fmt::format("the deck has no [grid], and its arrays have no coordinates along {}; give "
                      "grid.cells, grid.lower and grid.upper",
                      axis_names[axis]));
    }
    const Coordinates& cells = *fewest[axis];
    grid->cells[axis] = cells.count;
    grid->lower[axis] = cells.first - cells.spacing / 2;
    grid->upper[axis] = last_of(cells) + cells.spacing / 2;
  }
  return grid;
}

std::vector<std::string> check_coordinates(const AdvectionDeck& deck) {
  const Grid& grid = deck.grid;
  std::vector<std::string> warnings;
  std::array<std::optional<std::pair<Coordinates, std::string>>, 3> first_seen;
  for (const FieldSpec* field : deck.fields()) {
    const auto array = open_on_grid(*field, grid.dimensions);
    for (int axis = 0; array && axis < grid.dimensions; ++axis) {
      if (!array->coordinates()[axis]) continue;
      const Coordinates found = of_cells(*array->coordinates()[axis], grid.cells[axis]);
      const Coordinates own{grid.coordinate(axis, 0), grid.spacing(axis), grid.cells[axis]};
      auto& other = first_seen[axis];
      if (other && !agree(found, other->first)) {
        throw InputError(fmt::format(
            "{}: along {} it has {}, but {} has {}; interpolate them onto one grid", field->where,
            axis_names[axis], text_of(found), other->second, text_of(other->first)));
      }
      if (!other && found.count == own.count && !agree(found, own)) {
        warnings.push_back(
            fmt::format("{}: along {} it has {}, but the grid has {}; the grid's are used, unless "
                        "you remove [grid]",
                        field->where, axis_names[axis], text_of(found), text_of(own)));
      }
      if (!other) other.emplace(found, field->where);

      // A deck's own grid may be in other units than the file's, such as metres.
      const bool in_degrees = found.in_degrees && own.spacing < 100 * found.spacing;
      if (field != &deck.velocity.components[axis]) continue;
      if (in_degrees) check_units(*field, *array, axis, warnings);
      if (found.in_degrees && axis == 1 && deck.settings.boundary[1] == Boundary::periodic) {
        warnings.emplace_back(
            R"(latitude is periodic, so what leaves in the north comes back in the south; set boundary.y = "wall" or "open")");
      }
    }
  }
  return warnings;
}

}  // namespace windward
