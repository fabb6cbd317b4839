#include "problem/description.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "core/error.hpp"

namespace windward {
namespace {

std::optional<double> number_in(const Field& field) {
  const double* const number = std::get_if<double>(&field);
  return number != nullptr ? std::optional(*number) : std::nullopt;
}

void require(bool holds, const std::string& otherwise) {
  if (!holds) throw InputError(otherwise);
}

template <class Choice, std::size_t Count>
void require_among(Choice choice, const std::array<const char*, Count>& /*names*/,
                   const char* member) {
  require(static_cast<std::size_t>(choice) < Count,
          fmt::format("{} is not one of its enumerators", member));
}

/// `extra` is 1 along each axis where the field lies on faces.
void check_field(const Field& field, const std::string& name, const Grid& grid,
                 const Index3& extra) {
  if (const auto number = number_in(field))
    require(std::isfinite(*number), name + " must be finite");
  const auto* const points = std::get_if<PointValues>(&field);
  const auto* const regions = std::get_if<RegionValues>(&field);
  require((points == nullptr || *points) && (regions == nullptr || *regions),
          name + " is an empty function");
  if (const auto* values = std::get_if<std::span<const double>>(&field)) {
    const Box box = grid.box().grown({{}, extra});
    require(std::ssize(*values) == box.volume(),
            fmt::format("{} has {} values, and needs {} = {}", name, values->size(),
                        fmt::join(std::span(box.hi).first(grid.dimensions), " x "), box.volume()));
  }
}

void check_grid(const Description& description) {
  const std::vector<Index>& cells = description.cells;
  require(!cells.empty() && cells.size() <= 3, "cells needs one, two or three counts");
  double volume = 1;
  for (const Index count : cells) {
    require(count >= 1 && count <= longest_axis,
            fmt::format("cells must be from 1 to 2^31 - 1 along each axis, not {}", count));
    volume *= static_cast<double>(count);
  }
  require(volume <= 0x1p52, "cells must be at most 2^52 in all");
  const Grid grid = grid_of(description);
  for (int axis = 0; axis < 3; ++axis) {
    require_among(description.boundary[axis], boundary_names, "boundary");
    require(grid.spacing(axis) > 0 && std::isnormal(grid.spacing(axis)),
            fmt::format("upper must lie a finite way above lower, but {} runs from {} to {}",
                        axis_names[axis], grid.lower[axis], grid.upper[axis]));
    require(axis < grid.dimensions || (description.boundary[axis] == Boundary::periodic &&
                                       number_in(description.flow.velocity[axis]) == 0.0),
            fmt::format("a {}D grid has no {} axis to give a velocity or a boundary",
                        grid.dimensions, axis_names[axis]));
  }
}

}  // namespace

void check(const Description& description) {
  check_grid(description);
  const Grid grid = grid_of(description);
  const Flow& flow = description.flow;
  check_field(description.initial, "initial", grid, {});
  for (int axis = 0; axis < 3; ++axis) {
    check_field(flow.velocity[axis], fmt::format("velocity[{}]", axis), grid,
                Box{}.with(axis, 0, 1).hi);
    require(!flow.streamfunction || number_in(flow.velocity[axis]) == 0.0,
            "a velocity cannot stand beside a streamfunction; keep one");
  }
  if (flow.streamfunction) {
    require(grid.dimensions == 2, "a streamfunction needs a 2D grid; give velocities instead");
    check_field(*flow.streamfunction, "streamfunction", grid, {1, 1, 0});
  }
  require_among(description.scheme, scheme_names, "scheme");
  require_among(splitting_of(description), splitting_names, "splitting");
  require_among(description.form, form_names, "form");
  require(std::isfinite(description.inflow), "inflow must be finite");
  const double step = description.dt.value_or(description.cfl);
  require(step > 0 && std::isfinite(step), fmt::format("{} must be finite and above 0, not {}",
                                                       description.dt ? "dt" : "cfl", step));
}

std::string summary_of(const Description& description) {
  const Grid grid = grid_of(description);
  std::string text;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const auto speed = number_in(description.flow.velocity[axis]);
    text += fmt::format("{}: {} cells from {} to {}, {}, velocity {}; ", axis_names[axis],
                        grid.cells[axis], grid.lower[axis], grid.upper[axis],
                        boundary_names[static_cast<int>(description.boundary[axis])],
                        speed ? fmt::to_string(*speed) : "varying");
  }
  return text + fmt::format("{}{}inflow {}, {}, {}, {}, {} {}", grid.at_nodes ? "at nodes, " : "",
                            description.flow.streamfunction ? "a streamfunction, " : "",
                            description.inflow, scheme_names[static_cast<int>(description.scheme)],
                            splitting_names[static_cast<int>(splitting_of(description))],
                            form_names[static_cast<int>(description.form)],
                            description.dt ? "dt" : "cfl",
                            description.dt.value_or(description.cfl));
}

Grid grid_of(const Description& description) {
  Grid grid{.dimensions = static_cast<int>(description.cells.size()),
            .at_nodes = description.at_nodes};
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    grid.cells[axis] = description.cells[axis];
    grid.lower[axis] = description.lower[axis];
    grid.upper[axis] = description.upper[axis];
  }
  return grid;
}

Splitting splitting_of(const Description& description) {
  const Flow& flow = description.flow;
  const bool numbers =
      !flow.streamfunction && std::ranges::all_of(flow.velocity, [](const Field& field) {
        return number_in(field).has_value();
      });
  return description.splitting.value_or(numbers ? Splitting::fixed : Splitting::alternating);
}

Numerics outline_numerics(const Description& description, bool scaled) {
  const Flow& flow = description.flow;
  const Numerics still{.cells = grid_of(description).cells,
                       .splitting = splitting_of(description),
                       .form = description.form};
  Numerics numerics = still;
  numerics.scheme = description.scheme;
  numerics.boundary = description.boundary;
  numerics.inflow = description.inflow;
  numerics.uniform = !scaled && !flow.streamfunction && !numerics.alternates();
  for (int axis = 0; axis < 3; ++axis) {
    const auto speed = number_in(flow.velocity[axis]);
    numerics.moving[axis] = flow.streamfunction ? axis < 2 : speed != 0.0;
    if (!numerics.moving[axis]) continue;
    if (!speed || description.boundary[axis] != Boundary::periodic) numerics.uniform = false;
    numerics.backward[axis] = speed.value_or(0) < 0;
  }
  if (!numerics.uniform) numerics.backward = {};
  // No flow at all is uniform flow along x, at speed zero.
  return numerics.moving_axes() == 0 ? still : numerics;
}

}  // namespace windward
