#pragma once

#include <filesystem>

#include "io/cache.hpp"
#include "simulation/master_simulation.hpp"

namespace kikudex {

/// `crystal` is a file, or the name of a built-in crystal.
Structure load_crystal(const std::string& crystal, Monitor& monitor);

/// From the cache, or simulated and put there.
SpectralMaster cached_master(const std::string& crystal, const MasterSettings& settings,
                             const Resources& resources, ThreadPool& pool, const Cache& cache,
                             Monitor& monitor);

struct MasterRequest {
  std::string crystal;
  MasterSettings settings;
  std::filesystem::path output;
  std::filesystem::path image;  ///< May be empty.
  bool overwrite = false;
};

/// Simulates a master on all the threads that the process may use, and writes it in EMsoft's
/// layout. Returns the structure as it was understood.
Structure write_master(const MasterRequest& request, Monitor& monitor);

}  // namespace kikudex
