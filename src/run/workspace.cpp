#include "run/workspace.hpp"

#include <algorithm>
#include <utility>

#include "config/open_scan.hpp"
#include "core/hash.hpp"

#include "io/store/cache.hpp"
#include "kikudex/version.hpp"

namespace kikudex {

namespace {

/// The members of a team on one node get the listed devices, or else its GPUs, round-robin.
BackendChoice backend_at(const ComputeConfig& compute, const Seat& seat) {
  std::vector<std::string> devices = compute.devices;
  if (seat.ranks_on_node > 1 && compute.backend.device.empty() &&
      compute.backend.kind != BackendKind::cpu) {
    for (const OpenClDevice& device : opencl_devices()) {
      if (device.is_gpu) devices.push_back(std::to_string(device.number));
    }
  }
  BackendChoice choice = compute.backend;
  if (!devices.empty()) choice.device = devices[seat.rank_on_node % devices.size()];
  return choice;
}

}  // namespace

std::vector<std::filesystem::path> Workspace::inputs() const {
  std::vector<std::filesystem::path> paths = config().inputs();
  paths.insert(paths.end(), file.linked_files.begin(), file.linked_files.end());
  return paths;
}

Workspace open_workspace(const Config& config, Purpose purpose, Monitor& monitor,
                         const Seat& seat) {
  return open_workspace(config, purpose, monitor, {}, nullptr, seat);
}

Workspace open_workspace(const Config& config, Purpose purpose, Monitor& monitor, ScanFile scan,
                         std::shared_ptr<Device> device, const Seat& seat) {
  scan = open_configured_scan(config, monitor, std::move(scan));
  ResolvedConfig resolved = resolve(config, scan, purpose, monitor);
  scan.linked_files.insert(scan.linked_files.end(), resolved.stage_files.begin(),
                           resolved.stage_files.end());
  if (!device) device = open_device(config.compute, monitor, seat);
  return {std::move(scan), std::move(resolved), std::move(device)};
}

std::unique_ptr<Device> open_device(const ComputeConfig& compute, Monitor& monitor,
                                    const Seat& seat) {
  const Resources granted = granted_resources(
      compute, available_resources("/", {seat.ranks_on_cpus, seat.ranks_on_node}));
  return std::make_unique<Device>(
      make_backend(backend_at(compute, seat), monitor,
                   compute.cache.empty() ? Remember() : cache_of(compute, monitor)),
      granted.threads, granted.memory_bytes);
}

Config on_this_cpu(Config config) {
  config.compute.backend.kind = BackendKind::cpu;
  config.compute.threads = std::min(config.compute.threads, available_resources().threads);
  return config;
}

Remember cache_of(const ComputeConfig& compute, Monitor& monitor) {
  return [cache = Cache(compute.cache, monitor)](std::uint64_t key, const auto& make) {
    return cache.get(hash_bytes(std::as_bytes(std::span(version())), key), make);
  };
}

Remember kept_in_memory(Remember store, std::shared_ptr<KeptBytes> kept) {
  return [kept = std::move(kept), store = std::move(store)](std::uint64_t key, const auto& make) {
    if (const std::scoped_lock lock(kept->mutex); kept->by_key.contains(key))
      return kept->by_key.at(key);
    Bytes bytes = store(key, make);
    const std::scoped_lock lock(kept->mutex);
    return kept->by_key.try_emplace(key, std::move(bytes)).first->second;
  };
}

Remember shared_by(Team& team, Remember store) {
  return [&team, store = std::move(store)](std::uint64_t key, const auto& make) {
    Bytes bytes = team.leads() ? store(key, make) : Bytes();
    team.broadcast(bytes);
    return bytes;
  };
}

Resources granted_resources(const ComputeConfig& compute, const Resources& available) {
  const size_t threads = compute.threads > 0 ? compute.threads : available.threads;
  const double gib = compute.memory_gib.value_or(std::max(2.0, static_cast<double>(threads)));
  return {threads, std::min(gib * bytes_per_gib, available.memory_bytes)};
}

}  // namespace kikudex
