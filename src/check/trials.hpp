#pragma once

// What each device is put through. `solo` is a team of that device alone. A bit that differs
// condemns the finding; a device that fails throws.

#include "check/finding.hpp"
#include "team/team.hpp"

namespace windward {

/// Every kind of advection kernel, and the reduction, against the serial reference.
void test_answers(const Team& solo, Finding& finding);

/// Memory and FP64; on a GPU, also transfers to and from the host, whose data are checked.
void measure_rates(const Team& solo, Finding& finding);

/// Advances and checks so many bytes of the device's memory, over and over.
void burn_in(const Team& solo, double bytes, double seconds, Finding& finding);

/// A direct copy from one GPU of this rank to another.
void test_peer_link(Device& from, Device& to, Finding& finding);

/// Messages to another rank and back, which calls this too. Exactly one of them `leads`. They pass
/// through `device`'s transfer queue, as halos do, if there is one.
void test_rank_link(const Communicator& ranks, int other, bool leads, Device* device,
                    Finding& finding);

}  // namespace windward
