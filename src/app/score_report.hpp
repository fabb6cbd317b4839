#pragma once

#include "app/command.hpp"
#include "bench/score.hpp"

namespace windward {

/// Adds what `bench --score` has to say.
void report_score(const Score& score, bool trial, Outcome& outcome);

}  // namespace windward
