#include "config/contradictions.hpp"

#include <fmt/format.h>
#include <cmath>

#include "indexing/policy.hpp"

namespace kikudex {

void warn_of_contradictions(const Config& config, const ScanFile& scan, Monitor& monitor) {
  const auto warn = [&](std::string_view key, const std::string& given, const std::string& stated) {
    monitor.warn(
        fmt::format("{} is {} in the config, but {} in the scan's file; the config's value is used",
                    key, given, stated));
  };
  const auto compare = [&](std::string_view key, std::optional<double> given,
                           std::optional<double> stated, bool is_angle) {
    if (!given || !stated) return;
    if (is_angle ? std::abs(std::remainder(*given - *stated, 360)) > policy::contradicting_deg
                 : std::abs(*given - *stated) > policy::contradicting_share * *stated)
      warn(key, fmt::format("{:g}", *given), fmt::format("{:g}", *stated));
  };
  const DetectorConfig& detector = config.detector;
  compare("detector.sample_tilt", detector.sample_tilt_deg, scan.sample_tilt_deg, true);
  compare("detector.tilt", detector.tilt_deg, scan.tilt_deg, true);
  compare("detector.azimuthal", detector.azimuthal_deg, scan.azimuthal_deg, true);
  compare("detector.twist", detector.twist_deg, scan.twist_deg, true);
  compare("scan.kv", config.scan.kv, scan.kv, false);
  if (config.scan.step && scan.step)
    compare("scan.step_um", config.scan.step->x, scan.step->x, false);
  // Many files describe any stack of patterns as a map of one line, so that is no contradiction.
  const std::optional<Shape>& shape = config.scan.map_shape;
  if (shape && scan.map_shape && *shape != *scan.map_shape &&
      std::min(scan.map_shape->rows, scan.map_shape->columns) > 1)
    warn("scan.map_shape", to_string(*shape), to_string(*scan.map_shape));
}

}  // namespace kikudex
