#pragma once

#include <string>
#include <vector>

#include "config/resolve.hpp"
#include "io/store/checked_bytes.hpp"

namespace kikudex {

/// The part of a set-up that is fitted to the patterns. A run makes one, and uses it for all its
/// ranks, shards and resumed attempts.
struct Fitted {
  static Fitted decode(std::span<const std::byte> bytes, const std::string& name);
  Bytes encode() const;

  bool moves_pc = false;  ///< Then the next two replace what the config and the file say.
  PatternCentre pc;
  std::array<Vector3, 2> gradient{};
  double blur_deg = 0;  ///< 0 leaves the config's.
  double kv = 0;        ///< Likewise.
  double averaging_decay = 1;
  /// Unless is_fitted(background), the config's background applies and there are no pixels here.
  BackgroundKind background = BackgroundKind::file;
  std::vector<float> background_pixels;
  std::vector<std::uint8_t> mask;  ///< Empty if the config's mask applies.
  std::string changes;             ///< For people, a line each.
  std::string warnings;            ///< Likewise.
};

/// The [[preprocess]] list that goes with a fit.
Parameters fitted_stages(const ResolvedConfig& resolved, const Fitted& fitted);

/// With the stages made for a back end.
SetUp make_set_up(const ResolvedConfig& resolved, const ScanFile& scan, const Fitted& fitted,
                  Backend& backend);
/// The same with other stages.
SetUp make_set_up(const ResolvedConfig& resolved, const ScanFile& scan, const Fitted& fitted,
                  Backend& backend, Parameters stages);

/// The config that repeats a run without fitting the geometry, or choosing a background, again.
Parameters fitted_config(const ResolvedConfig& resolved, const Fitted& fitted);

}  // namespace kikudex
