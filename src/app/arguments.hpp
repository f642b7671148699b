#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kikudex {

enum class Command : std::uint8_t { index, dictionary, simulate, devices, demo };

struct Arguments {
  Command command = Command::index;
  std::string config;
  std::vector<std::string> assignments;
  std::string output;  ///< For `demo`, its folder.
  bool overwrite = false;
  bool quiet = false;
};

/// None after printing the help or the version. Throws InputError for a wrong command line.
std::optional<Arguments> parse_arguments(int count, const char* const* values);

}  // namespace kikudex
