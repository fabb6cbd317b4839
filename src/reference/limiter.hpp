#pragma once

#include <algorithm>
#include <cmath>

#include "core/numerics.hpp"

namespace windward::reference {

/// Half a cell's limited slope, from the differences `a` and `b` to its two neighbours.
inline double half_slope(Scheme scheme, double a, double b) {
  // The sign of a * b would do, but for underflow.
  if (!((a > 0 && b > 0) || (a < 0 && b < 0))) return 0;
  const double least = std::min(std::abs(a), std::abs(b));
  const double most = std::max(std::abs(a), std::abs(b));
  switch (scheme) {
    case Scheme::minmod:
      return std::copysign(0.5 * least, a);
    case Scheme::mc:
      return std::copysign(std::min(least, 0.25 * (least + most)), a);
    case Scheme::vanleer:
      return std::copysign(least * (most / (least + most)), a);
    case Scheme::superbee:
      return std::copysign(std::min(least, 0.5 * most), a);
    case Scheme::upwind:
      break;
  }
  return 0;
}

}  // namespace windward::reference
