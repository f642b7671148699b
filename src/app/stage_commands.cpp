#include "app/commands.hpp"

namespace kikudex {

std::vector<Command> stage_commands() { return {}; }

}  // namespace kikudex
