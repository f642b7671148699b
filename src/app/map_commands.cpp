#include "app/commands.hpp"

namespace kikudex {

std::vector<Command> map_commands() { return {}; }

}  // namespace kikudex
