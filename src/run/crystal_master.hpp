#pragma once

#include <string>

#include "core/resources.hpp"
#include "io/store/cache.hpp"
#include "run/team.hpp"
#include "simulation/master_simulation.hpp"

namespace kikudex {

/// `crystal` is a file, or the name of a built-in crystal.
Structure load_crystal(const std::string& crystal, Monitor& monitor);

/// Simulates masters. They are kept in a cache folder of their own, so other entries cannot evict
/// them.
struct MasterMaker {
  /// From the cache, or simulated and put there. Messages call the structure `crystal`. All members
  /// of a team make the same call, and share the work.
  SpectralMaster make(const std::string& crystal, const Structure& structure,
                      const MasterSettings& settings) const;

  std::filesystem::path cache_folder;  ///< Empty for none.
  double memory_bytes;
  ThreadPool& pool;
  Monitor& monitor;
  Team* team = nullptr;
};

}  // namespace kikudex
