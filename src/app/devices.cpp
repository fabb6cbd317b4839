#include "app/command.hpp"

namespace windward {

std::unique_ptr<Command> make_devices_command() { return nullptr; }

}  // namespace windward
