#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/scan_config.hpp"
#include "core/parameters.hpp"
#include "indexing/settings.hpp"
#include "io/masters/emsoft_master.hpp"
#include "kernels/devices.hpp"
#include "scan/sample_rotation.hpp"
#include "simulation/synthetic_scan.hpp"

namespace kikudex {

/// What a phase's patterns come from.
enum class PhaseSource : std::uint8_t { master, crystal, dictionary };

/// A master or a CIF text that a calling program passes in place of a file. At most one is set.
struct HeldPhase {
  bool any() const { return master != nullptr || !cif.empty(); }

  std::shared_ptr<const MasterPattern> master{};
  std::string cif{};
};

struct PhaseConfig {
  static constexpr std::array<std::string_view, 3> source_keys{"master", "crystal", "dictionary"};

  std::string name;
  PhaseSource source = PhaseSource::master;
  std::filesystem::path file;  ///< Absolute; or the bare name of a built-in or a held phase.
  HeldPhase held;
  std::optional<EnergyRange> energies;
  std::optional<bool> ring_shift;
  double min_spacing_angstrom = MasterSettings().min_spacing_angstrom;

  std::filesystem::path orientations;  ///< An angle list; may be empty.
  std::vector<SymmetryOp> pseudo_symmetry;

  bool has_master() const { return source != PhaseSource::dictionary; }
  bool has_file() const { return file.is_absolute(); }
  std::string_view file_key() const { return source_keys[static_cast<size_t>(source)]; }
};

struct ComputeConfig {
  BackendChoice backend;
  size_t threads = 0;  ///< 0: all that the process may use.
  std::optional<double> memory_gib;
  std::filesystem::path cache{};       ///< Empty for none.
  std::vector<std::string> devices{};  ///< If there are several.
};

/// From the table [compute].
ComputeConfig read_compute(Parameters& table);

/// A checked config. docs/config.md describes each key.
struct Config {
  std::filesystem::path file;
  /// Every value, with the defaults that need no scan. Messages point at it.
  Parameters tree;

  ScanConfig scan;
  DetectorConfig detector;
  std::vector<PhaseConfig> phases;
  SearchSettings search;
  std::filesystem::path start;  ///< May be empty.
  bool check = true;            ///< Whether a wrong set-up stops the run.
  ComputeConfig compute;
  std::filesystem::path output;  ///< May be empty.
  std::vector<std::filesystem::path> exports;
  std::vector<std::filesystem::path> scan_folders;  ///< Those of the outputs that have {scan}.
  SampleRotation sample_rotation;
  double grain_threshold_deg = 5;
  SyntheticSettings simulate;

  bool all_have_masters() const;
  /// Whether any master is simulated, and so depends on the voltage.
  bool has_crystals() const;
  /// Throws an InputError that points at a key, such as "scan.region", which must be in the tree.
  [[noreturn]] void fail(std::string_view key, std::string_view complaint) const {
    tree.at(key)->fail(complaint);
  }
  /// The config itself and every file that it names for reading.
  std::vector<std::filesystem::path> inputs() const;
};

/// Reads a TOML file and applies the "section.key=VALUE" assignments. It opens no other file.
/// A `scan` that is not empty replaces scan.file.
Config load_config(const std::filesystem::path& file, std::span<const std::string> assignments,
                   const std::string& scan = "");

/// The same from a tree, which may already be resolved. `held` has an item for each phase, or none.
Config read_config(Parameters given, const std::filesystem::path& file,
                   std::span<const HeldPhase> held = {});

/// From a list of an axis and degrees.
SampleRotation read_sample_rotation(const Parameters& value);

/// Whether the name ends in .ang, .ctf or .csv, in any letter case.
bool is_map_export(const std::filesystem::path& path);

}  // namespace kikudex
