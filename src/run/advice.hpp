#pragma once

#include "deck/advection_deck.hpp"
#include "problem/problem.hpp"

namespace windward {

/// Warnings about a problem that is valid, but probably not what was meant.
std::vector<std::string> advice_on(const AdvectionDeck& deck, const Problem& problem);

}  // namespace windward
