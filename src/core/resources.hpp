#pragma once

#include <cstddef>
#include <filesystem>

namespace kikudex {

inline constexpr double bytes_per_gib = 1024.0 * 1024.0 * 1024.0;

/// What this process may use of the machine.
struct Resources {
  std::size_t threads = 1;
  double memory_bytes = 0;
};

/// The affinity mask and the physical memory, cut down by the limits of the process's control
/// groups (version 1 or 2) and their ancestors. `root` is where /proc and /sys are found.
Resources available_resources(const std::filesystem::path& root = "/");

}  // namespace kikudex
