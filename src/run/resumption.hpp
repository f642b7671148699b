#pragma once

#include "io/results/progress_folder.hpp"
#include "io/results/shard_file.hpp"
#include "run/scan_changes.hpp"

namespace kikudex {

class Backend;

struct IndexOptions {
  bool overwrite = false;
  bool resume = false;
  std::optional<Shard> shard{};
  std::shared_ptr<Backend> backend{};  ///< If it is set, it replaces the config's.
};

/// Throws InputError at once for what cannot work, whatever the scan holds.
void check_start(const std::filesystem::path& output, const IndexOptions& options,
                 std::span<const std::filesystem::path> inputs);

struct Resumption {
  bool complete = false;   ///< The output is there, and nothing is left to search or join.
  bool continues = false;  ///< An earlier attempt at this run has left its progress.
  bool replaces_output = false;
  bool replaces_exports = false;
};

/// Decides what happens to an existing output and to saved progress. Unless the run is complete,
/// the folder is then locked and holds only this run's work. Throws InputError, which names the
/// difference, if they are from another run.
Resumption take_up(ProgressFolder& progress, const std::filesystem::path& output,
                   const std::string& identity, const ScanChanges& changes,
                   const IndexOptions& options, Monitor& monitor);

}  // namespace kikudex
