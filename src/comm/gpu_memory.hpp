#pragma once

#include "comm/communicator.hpp"

namespace windward {

/// Collective. Whether every rank's MPI says that it can send and receive in a GPU's memory.
bool takes_gpu_memory(const Communicator& ranks);

}  // namespace windward
