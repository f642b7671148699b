#pragma once

#include <optional>

#include "core/monitor.hpp"
#include "core/resources.hpp"
#include "core/thread_pool.hpp"
#include "simulation/master_pattern.hpp"

namespace kikudex {

struct MasterSettings {
  static constexpr double least_kv = 5, most_kv = 40;
  static constexpr double least_spacing = 0.25, most_spacing = 5;

  double kv = 20;
  double min_spacing_angstrom = 0.5;  ///< The finest lattice planes that diffract.
  size_t side = 401;
};

/// A master pattern at each of several energies.
struct SpectralMaster {
  Structure structure;
  MasterSettings settings;
  std::vector<double> kev;        ///< Rising.
  std::vector<double> electrons;  ///< That the Monte Carlo run counted at each; whole numbers.
  Matrix<float> squares;          ///< For each energy, a row like MasterPattern::intensity.

  /// Weighted by the electrons. Throws InputError if the range holds no energy.
  MasterPattern summed(const std::optional<EnergyRange>& range = std::nullopt) const;
};

/// Throws an InputError, with the estimate and a spacing that would do, if the simulation would
/// take over twelve hours or more memory than there is. Returns the estimate in seconds.
double check_affordable(const Structure& structure, const MasterSettings& settings,
                        const Resources& resources, const std::string& origin);

/// Of a completed() structure. The result does not depend on the number of threads.
SpectralMaster simulate_master(const Structure& structure, const MasterSettings& settings,
                               ThreadPool& pool, Monitor& monitor);

}  // namespace kikudex
