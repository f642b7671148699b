#pragma once

// The files of EMsoft's EMEBSD: patterns with their orientations.

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "crystal/structure.hpp"
#include "io/hdf5_file.hpp"
#include "scan/pattern_source.hpp"
#include "scan/results.hpp"
#include "simulation/projector.hpp"

namespace kikudex {

struct StoredDictionary {
  Structure structure;
  std::vector<PackedEuler> angles;
  std::unique_ptr<PatternSource> patterns;
  std::optional<PatternCentre> pc;  ///< That it was simulated for.
  std::optional<double> tilt_deg;
  // EMsoft does not record these three; our files do.
  std::optional<double> sample_tilt_deg;
  std::optional<double> azimuthal_deg;
  std::optional<double> twist_deg;
  bool masked = false;  ///< Pixels outside a circle are zero.
};

/// Either layout: (n, H, W), or the padded rows that `makedictionary` writes.
StoredDictionary read_emsoft_dictionary(const std::filesystem::path& path);

/// Writes all but the patterns, and returns their (n, H, W) dataset for the caller to fill.
hdf5::Dataset start_emsoft_dictionary(hdf5::File& file, const PhaseInfo& phase,
                                      const Projector& projector,
                                      std::span<const PackedEuler> angles);

}  // namespace kikudex
