#pragma once

// Parts of summaries and JSON that several commands print.

#include <string>

#include "app/command.hpp"
#include "results/job_options.hpp"
#include "team/team.hpp"

namespace windward {

/// "cpu, 8 workers on 2 ranks (on n01, no GPU is visible)"
std::string team_text(const Team& team);
/// `backend`, `ranks` and `workers`, and `backend_reason` if the back end was left to choose.
Json team_json(const Team& team);
Json worker_json(const WorkerInfo& worker);

/// "full: 4,096 values equal to the serial reference"; `work` names what coverage is a share of.
std::string verify_text(const VerifyReport& verify, const std::string& work);
Json verify_json(const VerifyReport& verify);

/// Collective. Sets the total, and charges what no other phase took, such as starting MPI, to
/// set-up.
void count_from_start(Seconds& seconds, const Context& context);
Json seconds_json(const Seconds& seconds);

/// A rate in G per second, to three or four figures: "0.412", "27.3", "6,410".
std::string giga_text(double rate);

}  // namespace windward
