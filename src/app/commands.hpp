#pragma once

#include "app/arguments.hpp"

namespace kikudex {

/// Runs a command and prints its result to standard output.
void run_command(const Arguments& arguments);

}  // namespace kikudex
