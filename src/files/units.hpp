#pragma once

// Units as CF writes them, through UDUNITS-2. Any thread may ask.

#include <optional>
#include <string>

namespace windward {

/// What multiplies a value in one unit to give it in another; nothing if either is unknown, or if
/// they measure different things.
std::optional<double> conversion(const std::string& from, const std::string& to);

/// "(hPa)/(s)"
std::string per(const std::string& unit, const std::string& other);

/// The origin of a unit such as "hours since 1996-01-05", in seconds since 1970. A date before
/// 1582-10-15 is Julian, unless `proleptic`.
std::optional<double> origin_of(const std::string& units, bool proleptic);

}  // namespace windward
