// The public entry points for indexing.

#include <fmt/format.h>
#include <numeric>

#include "core/monitor.hpp"
#include "io/scans/array_scan.hpp"
#include "io/toml/file.hpp"
#include "jobs/library/memory_indexer.hpp"
#include "kikudex/index.hpp"
#include "stages/arrays.hpp"

namespace kikudex {

ScanIndexer::ScanIndexer(std::string_view toml, Monitor* monitor) {
  Parameters settings = parse_toml(toml, {"config", "."});
  settings.get("output").allow_only({"grain_threshold_deg"});
  Monitor silent;
  prepared_ = std::make_shared<const MemoryIndexer>(std::move(settings), std::vector<HeldPhase>(),
                                                    monitor != nullptr ? *monitor : silent);
}

ResultMap ScanIndexer::index(const PatternArray& patterns, Monitor* monitor) const {
  Monitor silent;
  MemoryResult result =
      prepared_->index({scan_viewing(patterns)}, monitor != nullptr ? *monitor : silent);
  return std::move(result.map);
}

IndexedMap index_patterns(std::string_view toml, const Tensor& patterns) {
  if (std::accumulate(patterns.shape.begin(), patterns.shape.end(), 1.0, std::multiplies<>()) !=
      static_cast<double>(patterns.values.size())) {
    throw InputError(
        fmt::format("the shape is {} and there are {} values; the product of its axes must equal "
                    "that number, with the shape (N, H, W) "
                    "or (rows, columns, H, W)",
                    extents_text(patterns.shape), patterns.values.size()));
  }
  Monitor silent;
  WarningRecorder monitor(silent);
  const ResultMap found =
      ScanIndexer(toml, &monitor)
          .index({patterns.values.data(), ElementType::float32, patterns.shape}, &monitor);
  IndexedMap map{{}, monitor.warnings()};
  const auto &phases = found.column<std::int32_t>("phase_id"),
             &statuses = found.column<std::int32_t>("status");
  const auto &phi1 = found.column<double>("phi1"), &big_phi = found.column<double>("Phi"),
             &phi2 = found.column<double>("phi2");
  const auto &scores = found.column<float>("score"),
             &significances = found.column<float>("significance"),
             &precisions = found.column<float>("precision_deg");
  for (size_t i = 0; i < phases.size(); ++i) {
    map.points.push_back({phases[i],
                          statuses[i],
                          {phi1[i], big_phi[i], phi2[i]},
                          scores[i],
                          significances[i],
                          precisions[i]});
  }
  return map;
}

}  // namespace kikudex
