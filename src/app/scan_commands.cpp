#include "app/commands.hpp"

namespace kikudex {

std::vector<Command> scan_commands() { return {}; }

}  // namespace kikudex
