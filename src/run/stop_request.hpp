#pragma once

namespace windward {

/// From now on SIGUSR1, SIGTERM and SIGINT only ask the run to stop. A second SIGINT ends it at
/// once.
void catch_stop_signals();
/// Gives them their usual effect again, on any that has come meanwhile too.
void release_stop_signals();

/// On this rank.
bool stop_requested();

}  // namespace windward
