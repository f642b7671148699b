#pragma once

#include <string>

#include "kikudex/errors.hpp"

namespace kikudex {

inline constexpr int exit_failed = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_suspended = 75;

/// An error as the program reports it.
struct Failure {
  std::string message;
  int exit_code = exit_failed;
};

/// Of the exception that is being handled.
Failure current_failure();

/// Writes the line "error: ..." after all that was printed before.
void print_error(const std::string& message);

}  // namespace kikudex
