#pragma once

#include "config/config.hpp"
#include "indexing/set_up.hpp"

namespace kikudex {

/// What a config is read for, which decides what it must say.
enum class Purpose : std::uint8_t {
  index,
  calibrate,   ///< It may lack the pattern centre.
  dictionary,  ///< It needs no map, and no scan.
  simulate,    ///< It needs no scan. A scan gives its geometry, but does not limit the map's size.
};

/// A config joined with what its scan's file says. A value in the config wins.
struct ResolvedConfig {
  /// With the file's values added. Its tree repeats the run, and is the source of the run's
  /// identity.
  Config config;
  Purpose purpose;
  Grid grid{};  ///< Points without a pattern, and those that scan.points leaves out, are holes.
  Block region{};
  std::vector<bool> chosen{};  ///< For each point, by scan.points; empty if that is not set.
  bool has_pc = false;
  Geometry geometry{};  ///< Complete if a phase has a master.
  Mask mask{};          ///< Whole if it is to be found from the patterns.
  bool has_default_stages = false;
  std::optional<AveragingSettings> averaging{};
  std::vector<std::filesystem::path> stage_files{};  ///< Networks, weights and second operands.
};

/// Changes neither argument, and is deterministic. Throws InputError for whatever is missing or
/// does not fit. Values that had to be assumed are reported to the monitor.
ResolvedConfig resolve(const Config& given, const ScanFile& scan, Purpose purpose,
                       Monitor& monitor);

/// The pipeline of all stages except nlpar. It fills in their defaults.
Pipeline make_pipeline(Parameters& stages, StageContext context);

}  // namespace kikudex
