#pragma once

#include "files/file_array.hpp"

namespace windward {

/// The values of a time coordinate.
struct Times {
  enum class Kind { without_units, seconds, dates };
  Kind kind = Kind::without_units;
  std::vector<double> values;
  /// The date that the file counts from.
  double origin = 0;

  /// "1996-01-05 06:00:00", or "t = 21600".
  [[nodiscard]] std::string text(double time) const;
};

/// `given` units take the place of the variable's own. Throws an InputError for units or a calendar
/// that cannot be understood.
Times read_times(const FileArray& variable, const std::optional<std::string>& given);

}  // namespace windward
