#include "core/grid.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numbers>

namespace windward {
namespace {

// Extra digits keep the last bit of a mathematical library out of the results.
constexpr long double degree = std::numbers::pi_v<long double> / 180;

}  // namespace

double Grid::width(int axis) const {
  return on_sphere() && axis < 2 ? static_cast<double>(degree * radius * spacing(axis))
                                 : spacing(axis);
}

double Grid::area(Index row) const {
  if (!on_sphere() || row < 0 || row >= cells[1]) return 1;
  const long double half = degree * spacing(1) / 2;
  return static_cast<double>(std::cos(degree * coordinate(1, row)) * std::sin(half) / half);
}

double Grid::face_length(Index row) const {
  if (!on_sphere()) return 1;
  const double latitude = coordinate(1, row, true);
  return std::abs(latitude) > 90 - pole_tolerance
             ? 0
             : static_cast<double>(std::cos(degree * latitude));
}

std::string Grid::place_text(const Index3& cell, const std::array<bool, 3>& on_faces) const {
  std::vector<std::string> place(dimensions);
  for (int a = 0; a < dimensions; ++a)
    place[a] = fmt::format("{} = {:g}", axis_names[a], coordinate(a, cell[a], on_faces[a]));
  return fmt::to_string(fmt::join(place, ", "));
}

}  // namespace windward
