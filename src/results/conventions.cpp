#include "results/conventions.hpp"

#include <fmt/format.h>

#include "results/run_file.hpp"

namespace windward {
namespace {

using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

/// Those that are empty are left out.
void describe(hdf5::Dataset dataset, Attributes attributes) {
  for (const auto& [name, value] : attributes) {
    if (!value.empty()) dataset.set(name, value);
  }
}

std::string time_units(const Labels& labels) { return "seconds since " + labels.start_date; }

/// A box, in a dataset that has no time.
hdf5::Slab in_space(const Box& box, const Grid& grid) {
  hdf5::Slab slab = snapshot_slab(0, box, grid.dimensions);
  slab.start.erase(slab.start.begin());
  slab.count.erase(slab.count.begin());
  return slab;
}

void describe_axes(const hdf5::File& file, const Grid& grid, const Labels& labels) {
  describe(file.dataset("x"), {{"axis", "X"}});
  if (grid.dimensions > 1) describe(file.dataset("y"), {{"axis", "Y"}});
  if (grid.dimensions > 2) {
    describe(file.dataset("z"),
             {{"axis", "Z"}, {"units", labels.z_units}, {"positive", labels.z_positive}});
  }
  if (grid.on_sphere()) {
    describe(file.dataset("x"), {{"standard_name", "longitude"}, {"units", "degrees_east"}});
    describe(file.dataset("y"), {{"standard_name", "latitude"}, {"units", "degrees_north"}});
  }
  describe(file.dataset("time"), {{"axis", "T"}});
  if (labels.start_date.empty()) {
    describe(file.dataset("time"), {{"units", grid.on_sphere() ? "s" : ""}});
    return;
  }
  describe(
      file.dataset("time"),
      {{"standard_name", "time"}, {"units", time_units(labels)}, {"calendar", labels.calendar}});
}

void add_land(hdf5::File& file, const Communicator& ranks, const Problem& problem) {
  const Grid& grid = problem.grid;
  hdf5::Dataset land = file.create_dataset("land", H5T_STD_I8LE, in_space(grid.box(), grid).count);
  for (int axis = 0; axis < grid.dimensions; ++axis)
    land.attach_scale(file.dataset(axis_names[axis]), grid.dimensions - 1 - axis);
  file.reserve_space(ranks, grid.box().volume());
  for (const Box& slab : slabs(grid.box())) {
    std::vector<std::int8_t> marks;
    ranks.on_rank_0([&] {
      for (const double mark : problem.land.marks(slab).values) marks.push_back(mark != 0 ? 1 : 0);
    });
    land.write(in_space(marks.empty() ? Box{} : slab, grid), H5T_NATIVE_INT8, marks.data());
  }
  describe(std::move(land), {{"standard_name", "land_binary_mask"}, {"units", "1"}});
}

}  // namespace

void add_conventions(hdf5::File& file, const Communicator& ranks, const Problem& problem,
                     const Labels& labels) {
  file.set("Conventions", std::string("CF-1.9"));
  describe_axes(file, problem.grid, labels);
  describe(file.dataset("q"), {{"long_name", labels.tracer_name}, {"units", labels.tracer_units}});
  if (problem.land) add_land(file, ranks, problem);
}

std::optional<std::string> fault_of_conventions(const hdf5::File& file, const Problem& problem,
                                                const Labels& labels) {
  const std::string units = file.dataset("time").text("units").value_or("");
  if (!labels.start_date.empty() && units != time_units(labels))
    return fmt::format("time is in \"{}\" instead of \"{}\"", units, time_units(labels));
  if (!problem.land) return {};
  for (const Box& slab : slabs(problem.grid.box())) {
    const Patch marks = problem.land.marks(slab);
    Patch stored(slab);
    file.dataset("land").read(in_space(slab, problem.grid), H5T_NATIVE_DOUBLE,
                              stored.values.data());
    for (Index i = 0; i < slab.volume(); ++i) {
      if (stored.values[i] == (marks.values[i] != 0 ? 1 : 0)) continue;
      return fmt::format("land is not the stored deck's, at {}",
                         problem.grid.place_text(slab.cell(i)));
    }
  }
  return {};
}

}  // namespace windward
