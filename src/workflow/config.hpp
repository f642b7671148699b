#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/parameters.hpp"
#include "indexing/preparation.hpp"
#include "io/emsoft_master.hpp"
#include "io/pattern_centres.hpp"
#include "io/scan_file.hpp"
#include "kernels/devices.hpp"
#include "simulation/synthetic_scan.hpp"

namespace kikudex {

struct ScanConfig {
  ScanLocation location;  ///< Its file is empty if there is no scan.
  std::optional<Shape> map_shape;
  std::optional<Micrometres> step;
  std::optional<Block> region;
  Flip flip = Flip::none;
};

enum class MaskKind : std::uint8_t { none, circle };

struct DetectorConfig {
  std::optional<std::array<double, 3>> pc;
  PcConvention pc_convention = PcConvention::bruker;
  double pixel_size_um = 0;
  std::optional<double> sample_tilt_deg;
  std::optional<double> tilt_deg;
  std::optional<double> azimuthal_deg;
  std::optional<double> twist_deg;
  MaskKind mask = MaskKind::none;
  std::optional<Shape> shape;
};

struct PhaseConfig {
  std::string name;
  std::filesystem::path file;
  bool has_master = true;  ///< Else the file is a stored dictionary.
  std::optional<EnergyRange> energies;

  std::string_view file_key() const { return has_master ? "master" : "dictionary"; }
};

struct ComputeConfig {
  BackendChoice backend;
  size_t threads = 0;  ///< 0: all that the process may use.
  std::optional<double> memory_gib;
  std::filesystem::path cache{};  ///< Empty for none.
};

/// A checked config. docs/config.md describes each key.
struct Config {
  std::filesystem::path file;
  /// Every value, with defaults filled in. Later steps read [[preprocess]] from it, point at it in
  /// their messages, and add what they take from the scan file.
  Parameters tree;

  ScanConfig scan;
  DetectorConfig detector;
  std::vector<PhaseConfig> phases;
  SearchSettings search;
  ComputeConfig compute;
  std::filesystem::path output;  ///< May be empty.
  SyntheticSettings simulate;

  bool all_have_masters() const;
  /// The config itself and every file that it names for reading.
  std::vector<std::filesystem::path> inputs() const;
};

/// Reads a TOML file and applies the "section.key=VALUE" assignments. It opens no other file.
Config load_config(const std::filesystem::path& file, std::span<const std::string> assignments);

}  // namespace kikudex
