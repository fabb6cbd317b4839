#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/box.hpp"
#include "formula/formula.hpp"

namespace windward {

/// Where a velocity's values lie along its own axis: in the cells, or on which of their faces.
enum class Stagger { centres, lower, upper, inner, outer };
inline constexpr std::array stagger_names{"centres", "lower", "upper", "inner", "outer"};

/// A coordinate's value. A date is in seconds since 1970.
struct Position {
  double value;
  bool is_date = false;
};

/// An array in a file, or in a series of them, as a deck describes it.
struct ArraySpec {
  /// As the deck has it, and where it is found.
  std::string file;
  std::filesystem::path path;
  std::string dataset;
  /// The grid axis of each dimension, slowest first; if empty, ([z,] y, x).
  std::vector<int> axes;
  /// An index along each of some dimensions, by name; a negative one counts from the end.
  std::map<std::string, Index> select;
  /// The same, by the coordinate's value.
  std::map<std::string, Position> at;
  /// Takes the place of fill values, NaNs and infinities.
  std::optional<double> missing;
  bool missing_is_land = false;
  /// In x, y and z.
  std::optional<Formula> scale;
  /// Instead of the file's own.
  std::optional<std::string> units;
  std::optional<std::string> time_units;
  std::optional<bool> interpolate;
  std::optional<Stagger> stagger;
  /// Makes the array 1 where it has this value, and 0 elsewhere.
  std::optional<double> equals;

  /// The names and patterns that the deck gives.
  std::vector<std::string> patterns;
  /// The other files of a series: only their `file` and `path`.
  std::vector<ArraySpec> others;
};

/// Sets `file`, `path` and `others` to what the patterns match, relative to a folder. One that
/// matches nothing stands for itself, and is refused when it is opened.
void find_files(ArraySpec& array, const std::filesystem::path& folder);
/// Whether a file's name, as a deck would have it, is one that a pattern finds.
bool matches(const std::string& pattern, const std::string& file);

}  // namespace windward
