#include "workflow/workspace.hpp"

#include <algorithm>
#include <utility>

#include "workflow/scan_setup.hpp"

namespace kikudex {

Workspace::Workspace(Config given_config, Monitor& given_monitor)
    : config(std::move(given_config)),
      monitor(given_monitor),
      scan(open_configured_scan(config, monitor)),
      resources(granted_resources(config.compute, available_resources())),
      pool(resources.threads),
      backend(make_backend(config.compute.backend)) {}

Resources granted_resources(const ComputeConfig& compute, const Resources& available) {
  const size_t threads = compute.threads > 0 ? compute.threads : available.threads;
  const double gib = compute.memory_gib.value_or(std::max(2.0, static_cast<double>(threads)));
  return {threads, std::min(gib * bytes_per_gib, available.memory_bytes)};
}

}  // namespace kikudex
