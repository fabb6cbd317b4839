#pragma once

// The problem that a result says it solves.

#include "deck/advection_deck.hpp"
#include "results/run_file.hpp"

namespace windward {

/// With its inputs found. Throws if the file is damaged, or too large for the reference.
AdvectionDeck stored_deck(const RunReader& file, const std::filesystem::path& path);

/// With the stored dt, unless the deck contradicts it. Another host's maths library may differ in
/// the last bits of the fastest speed.
Problem stored_problem(const AdvectionDeck& deck, const RunReader& file,
                       const std::filesystem::path& path);

}  // namespace windward
