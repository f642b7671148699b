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
#include "kernels/devices.hpp"
#include "simulation/synthetic_scan.hpp"
#include "workflow/scan_config.hpp"

namespace kikudex {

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
