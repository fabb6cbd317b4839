#include "files/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "comm/progress.hpp"
#include "core/grid.hpp"
#include "files/units.hpp"

namespace windward {
namespace {

bool has_one_time(const FileArray& array, const Axes& axes) {
  return !axes.time || array.dimensions()[*axes.time].length == 1;
}

/// The time dimension's, or else a scalar coordinate, as files of one time often have it.
std::optional<FileArray> time_variable(const FileArray& array, const Axes& axes) {
  std::optional<FileArray> variable = axes.time ? array.coordinates(*axes.time) : std::nullopt;
  if (!has_one_time(array, axes)) return variable;
  for (const auto& [name, other] : array.auxiliaries()) {
    const auto is_long = [](const Dimension& dimension) { return dimension.length != 1; };
    if (std::ranges::any_of(other.dimensions(), is_long) || !holds_times(other)) continue;
    // A forecast also has the time at which it began.
    if (other.text("standard_name") == "time" ||
        (!variable && name.find("time") != std::string::npos))
      variable = other;
  }
  return variable;
}

/// Nothing if the array is steady. A pattern stands for a series, even if it finds only one time.
std::optional<Times> times_of(const FileArray& array, const Axes& axes, const ArraySpec& spec) {
  const bool single = has_one_time(array, axes);
  const bool alone = single && spec.files.size() == 1;
  if (alone && spec.files[0].name == spec.patterns.at(0)) return {};
  if (const auto variable = time_variable(array, axes))
    return read_times(*variable, spec.time_units);
  if (alone) return {};
  if (single) {
    throw InputError(fmt::format(
        "{} has no time to place it in the series; select no time, or name only one file",
        array.description()));
  }
  throw InputError(
      fmt::format("{0} has no coordinates along {1} to give its times; choose one, as in select = "
                  "{{ {1} = 0 }}",
                  array.description(), array.dimensions()[axes.time.value()].name));
}

/// What is amiss along the first axis where two files' grids differ.
std::optional<std::string> grid_difference(const ArrayOutline& one, const ArrayOutline& other) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto& a = one.coordinates[axis];
    const auto& b = other.coordinates[axis];
    const auto close = [&](double x, double y) {
      return std::abs(x - y) <= a->tolerance + b->tolerance;
    };
    if (one.arrangement.shape[axis] == other.arrangement.shape[axis] &&
        a.has_value() == b.has_value() && (!a || std::ranges::equal(a->values, b->values, close)))
      continue;
    const auto text = [&](const ArrayOutline& of) {
      return of.coordinates[axis]
                 ? of.coordinates[axis]->text()
                 : fmt::format("{} without coordinates", of.arrangement.shape[axis]);
    };
    return fmt::format("along {} it has {}, against {}{}", axis_names[axis], text(one), text(other),
                       text(one) == text(other) ? " that are spaced otherwise" : "");
  }
  return {};
}

}  // namespace

Series::Series(const ArraySpec& spec, std::optional<int> dimensions, bool on_sphere)
    : dataset_(spec.dataset) {
  ArraySpec one = spec;
  const std::string first = spec.files.at(0).path.string();
  patiently("looking into the series: file", std::ssize(spec.files), [&](Index i) {
    const InputFile& file = spec.files[i];
    one.files = {file};
    const FileArray array(one, true);
    const ArrayOutline own(array, one, dimensions, on_sphere);
    if (!outline_) outline_ = own;
    dimensions = own.arrangement.axes.count;

    const std::optional<Times> found = times_of(array, own.arrangement.axes, spec);
    changes_ = found.has_value();
    const Times times = found.value_or(Times{.values = {0}});
    if (times.values.empty())
      throw InputError(array.description() + " holds no time; leave it out");
    const auto refuse = [&](const std::string& reason) {
      throw InputError(
          fmt::format("{}, from {}, {}", array.name(), times.text(times.values[0]), reason));
    };
    if (const auto difference = grid_difference(own, outline())) {
      refuse(fmt::format("is on another grid than {}: {}; a series must keep to one grid", first,
                         *difference));
    }
    const auto factor = own.units == outline().units ? 1 : conversion(own.units, outline().units);
    if (!factor) {
      refuse(fmt::format(R"(is in "{}", but {} is in "{}"; give `units` for the whole series)",
                         own.units, first, outline().units));
    }
    add_times(times, array.name());
    files_.push_back({file.path, array.selection(), own.arrangement, factor.value_or(1)});
  });
  put_in_order();
}

void Series::add_times(const Times& times, const std::string& name) {
  if (files_.empty()) times_ = {times.kind, {}, times.origin};
  if (times.kind != times_.kind) {
    throw InputError(
        fmt::format("{} and {} do not both have dates, or units of time; give time_units", name,
                    files_.front().path.string()));
  }
  for (Index i = 0; i < std::ssize(times.values); ++i)
    levels_.push_back({times.values[i], files_.size(), i});
}

void Series::put_in_order() {
  std::ranges::stable_sort(levels_, {}, &Level::time);
  for (const Level& level : levels_) times_.values.push_back(level.time);
  const auto twice = std::ranges::adjacent_find(levels_, {}, &Level::time);
  if (twice == levels_.end()) return;
  throw InputError(fmt::format(
      "the time {} is repeated: it is index {} of {} and index {} of {}; leave one of them out",
      times_.text(twice->time), twice[0].index, files_[twice[0].file].path.string(), twice[1].index,
      files_[twice[1].file].path.string()));
}

std::string Series::place_of(std::size_t level) const {
  return fmt::format("{}, in {}", times_.text(levels_[level].time), path_of(level).string());
}

FileArray Series::open_file(std::size_t which) const {
  const File& file = files_[which];
  FileArray array({.files = {{"", file.path}}, .dataset = dataset_, .select = file.selection},
                  true);
  if (file.arrangement.axes.time) array.expect_slices(*file.arrangement.axes.time);
  return array;
}

GridArray Series::open(std::size_t level) const {
  const auto& [time, which, index] = levels_[level];
  const File& file = files_[which];
  const std::optional<int> along = file.arrangement.axes.time;
  const std::lock_guard lock(opening_);
  if (next_ && next_->first == which) open_ = std::exchange(next_, std::nullopt);
  if (!open_ || open_->first != which) open_.emplace(which, open_file(which));
  // The next file is opened early, so that it inflates while this level is used.
  if (level + 1 < levels_.size() && along) {
    const auto& [next_time, other, first] = levels_[level + 1];
    if (other != which && (!next_ || next_->first != other)) {
      next_.emplace(other, open_file(other));
      next_->second.slice(files_[other].arrangement.axes.time, first, "").read_ahead();
    }
  }
  const std::string label = changes() ? " at " + times_.text(time) : "";
  return {open_->second.slice(along, index, label), file.arrangement, file.factor};
}

}  // namespace windward
