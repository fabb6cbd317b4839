#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/box.hpp"
#include "formula/formula.hpp"

namespace windward {

/// An array in a file, as a deck describes it.
struct ArraySpec {
  /// As the deck has it, and where it is found.
  std::string file;
  std::filesystem::path path;
  std::string dataset;
  /// The grid axis of each dimension, slowest first; if empty, ([z,] y, x).
  std::vector<int> axes;
  /// An index along each of some dimensions, by name; a negative one counts from the end.
  std::map<std::string, Index> select;
  /// Takes the place of fill values, NaNs and infinities.
  std::optional<double> missing;
  /// In x, y and z.
  std::optional<Formula> scale;
};

}  // namespace windward
