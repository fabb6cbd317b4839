#pragma once

#include "plot/canvas.hpp"
#include "plot/frame.hpp"

namespace windward {

/// Maps values to the range from 0 to 1.
struct Scale {
  double low = 0;
  double high = 1;
  bool logarithmic = false;

  /// One that shows these values. A logarithmic one spans at most twelve orders of magnitude.
  static Scale around(const Extent& values, bool logarithmic);

  /// Values beyond the ends count as the ends.
  [[nodiscard]] double fraction(double value) const;
  /// At most about so many round values, and their labels.
  [[nodiscard]] std::vector<std::pair<double, std::string>> ticks(int most) const;
};

/// A map with its colour scale, or in 1D a curve; with axes and a title.
Canvas draw(const Frame& frame, const View& view, const Scale& scale);

}  // namespace windward
