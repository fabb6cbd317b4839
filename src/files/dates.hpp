#pragma once

// A date is a number of seconds since 1970 in UTC, by the Gregorian calendar.

#include <string>

namespace windward {

/// 1582-10-15, before which CF's standard calendar is the Julian.
inline constexpr double first_gregorian_date = -12219292800;
/// 0000-01-01 and 9999-12-31, between which a deck can write one.
inline constexpr double earliest_date = -62167219200;
inline constexpr double latest_date = 253402214400;

double date_of(int year, int month, int day);
/// "1996-01-05 06:00:00", with a fraction of a second only if there is one.
std::string date_text(double date);

}  // namespace windward
