#pragma once

#include "core/thread_pool.hpp"
#include "crystal/structure.hpp"
#include "kernels/channelling.hpp"

namespace kikudex {

/// The electrons that leave the sample with about one energy.
struct ExitSpectrumBin {
  double kev = 0;
  double electrons = 0;
  DepthProfile depths;  ///< Their flights from the last scattering to the surface.
};

inline constexpr double simulated_sample_tilt_deg = 70;
inline constexpr size_t simulated_energies = 6;

/// Follows electrons through a tilted sample, by screened Rutherford scattering and continuous
/// slowing down (Joy, 1995). The bins rise evenly from half the beam's energy to all of it.
std::vector<ExitSpectrumBin> exit_spectrum(const Structure& structure, double kv, ThreadPool& pool);

}  // namespace kikudex
