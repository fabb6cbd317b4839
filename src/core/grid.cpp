#include "core/grid.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "core/wide.hpp"

namespace windward {

double Grid::width(int axis) const {
  return on_sphere() && axis < 2 ? static_cast<double>(wide_degree * radius * spacing(axis))
                                 : spacing(axis);
}

double Grid::area(Index row) const {
  if (!on_sphere() || row < 0 || row >= cells[1]) return 1;
  return static_cast<double>(wide_cos(wide_degree * coordinate(1, row)) *
                             wide_sin_over_x(wide_degree * spacing(1) / 2));
}

double Grid::face_length(Index row) const {
  if (!on_sphere()) return 1;
  const double latitude = coordinate(1, row, true);
  return std::abs(latitude) > 90 - pole_tolerance
             ? 0
             : static_cast<double>(wide_cos(wide_degree * latitude));
}

std::string Grid::place_text(const Index3& cell, const std::array<bool, 3>& on_faces) const {
  std::vector<std::string> place(dimensions);
  for (int a = 0; a < dimensions; ++a)
    place[a] = fmt::format("{} = {:g}", axis_names[a], coordinate(a, cell[a], on_faces[a]));
  return fmt::to_string(fmt::join(place, ", "));
}

}  // namespace windward
