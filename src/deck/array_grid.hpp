#pragma once

// What the coordinates of a deck's arrays say about its grid.

#include "deck/advection_deck.hpp"

namespace windward {

/// The grid whose cell centres are the arrays' coordinates; nothing if there are no arrays. Throws
/// an InputError if they lack coordinates.
std::optional<Grid> grid_of_arrays(const std::vector<FieldSpec>& fields);

/// Throws an InputError for arrays whose coordinates disagree with each other, and for winds whose
/// units are not the grid's. Returns warnings of what is only likely to be a mistake.
std::vector<std::string> check_coordinates(const AdvectionDeck& deck);

}  // namespace windward
