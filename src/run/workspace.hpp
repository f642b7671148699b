#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "config/fitted.hpp"
#include "core/resources.hpp"
#include "core/thread_pool.hpp"
#include "indexing/preprocess/scan_reader.hpp"
#include "run/team.hpp"

namespace kikudex {

/// What every job starts from: its scan if it has one, its resolved config, and the machine.
struct Workspace {
  const Config& config() const { return resolved.config; }
  Scan scan() const { return {resolved.grid, *file.patterns, resolved.region}; }
  SetUp set_up(const Fitted& fitted = {}) const {
    return make_set_up(resolved, file, fitted, *device->backend);
  }
  /// The config, and every file that it names or that the scan has led to.
  std::vector<std::filesystem::path> inputs() const;

  const ScanFile file;
  const ResolvedConfig resolved;
  const std::shared_ptr<Device> device;
};

Workspace open_workspace(const Config& config, Purpose purpose, Monitor& monitor,
                         const Seat& seat = {});
/// The same on a device that is open, unless that is null. A `scan` that has patterns stands in for
/// scan.file.
Workspace open_workspace(const Config& config, Purpose purpose, Monitor& monitor, ScanFile scan,
                         std::shared_ptr<Device> device, const Seat& seat = {});

std::unique_ptr<Device> open_device(const ComputeConfig& compute, Monitor& monitor,
                                    const Seat& seat = {});

/// For a job on a stored config, which may have been written on another machine.
Config on_this_cpu(Config config);

/// The folder compute.cache.
Remember cache_of(const ComputeConfig& compute, Monitor& monitor);
/// The entries that kept_in_memory() has read. Several threads may use one.
struct KeptBytes {
  std::mutex mutex;
  std::map<std::uint64_t, Bytes> by_key;
};
/// Keeps what a store gives, for what is needed several times.
Remember kept_in_memory(Remember store,
                        std::shared_ptr<KeptBytes> kept = std::make_shared<KeptBytes>());
/// The leader asks the store, and hands the bytes to the others.
Remember shared_by(Team& team, Remember store);

/// The threads and memory that a config takes of what is available.
Resources granted_resources(const ComputeConfig& compute, const Resources& available);

}  // namespace kikudex
