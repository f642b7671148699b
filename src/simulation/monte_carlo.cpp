#include "simulation/monte_carlo.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <optional>

#include "core/random.hpp"
#include "crystal/contents.hpp"

namespace kikudex {
namespace {

using std::numbers::pi;

constexpr size_t electron_groups = 64;
constexpr size_t group_electrons = 640;

/// The crystal as one kind of atom, spread evenly.
class Medium {
 public:
  explicit Medium(const Structure& structure) {
    double atoms = 0, charge = 0, squares = 0;
    for (const Atom& atom : cell_contents(structure)) {
      const AtomSite& site = structure.sites[atom.site];
      atoms += site.occupancy;
      charge += site.occupancy * site.atomic_number;
      squares += site.occupancy * site.atomic_number * site.atomic_number;
    }
    const double volume = determinant(cell_axes(structure)), mean = charge / atoms;
    screening_kev_ = 3.4e-3 * std::pow(squares / atoms, 1.0 / 3);
    scattering_ = 5.21e-5 * 4 * pi * squares / volume;
    stopping_ = 78500e-8 / 0.6022 * charge / volume;
    ionisation_kev_ = (9.76 * mean + 58.5 / std::pow(mean, 0.19)) / 1000;
  }

  double screening(double kev) const { return screening_kev_ / kev; }

  double free_path_angstrom(double kev) const {
    const double alpha = screening(kev), momentum = kev * (kev + 1022) / (kev + 511);
    return momentum * momentum * alpha * (1 + alpha) / scattering_;
  }

  /// Bethe's, as Joy and Luo extended it to low energies.
  double loss_kev_per_angstrom(double kev) const {
    return stopping_ / kev * std::log(1.166 * (kev / ionisation_kev_ + 0.85));
  }

 private:
  double screening_kev_, scattering_, stopping_, ionisation_kev_;
};

struct Exit {
  double kev = 0;
  double flight_angstrom = 0;
};

/// Only the depth and the direction's cosine to the inward normal matter in a flat sample.
std::optional<Exit> follow_electron(const Medium& medium, double kv, double lowest_kev,
                                    RandomStream& random) {
  double depth = 0, inward = std::cos(to_radians(simulated_sample_tilt_deg));
  for (double kev = kv; kev > lowest_kev;) {
    const double flight = -medium.free_path_angstrom(kev) * std::log(1.0F - random.uniform());
    if (depth + flight * inward < 0) return Exit{kev, -depth / inward};
    depth += flight * inward;
    kev -= flight * medium.loss_kev_per_angstrom(kev);
    const double alpha = medium.screening(std::max(kev, lowest_kev)), share = random.uniform();
    const double cosine = 1 - 2 * alpha * share / (1 + alpha - share);
    const double sines = std::sqrt(std::max((1 - cosine * cosine) * (1 - inward * inward), 0.0));
    inward = inward * cosine + sines * std::cos(std::numbers::pi_v<float> * random.uniform());
  }
  return std::nullopt;
}

}  // namespace

std::vector<ExitSpectrumBin> exit_spectrum(const Structure& structure, double kv,
                                           ThreadPool& pool) {
  const Medium medium(structure);
  const double lowest_kev = kv / 2, spacing = (kv - lowest_kev) / (simulated_energies - 1);
  std::vector<std::vector<Exit>> groups(electron_groups);
  pool.for_each(groups.size(), [&](size_t group) {
    RandomStream random(1, "electrons", group);
    for (size_t i = 0; i < group_electrons; ++i) {
      if (const auto exit = follow_electron(medium, kv, lowest_kev, random))
        groups[group].push_back(*exit);
    }
  });
  std::vector<ExitSpectrumBin> bins(simulated_energies);
  for (size_t e = 0; e < bins.size(); ++e) {
    ExitSpectrumBin& bin = bins[e];
    bin.kev = lowest_kev + spacing * static_cast<double>(e);
    // One flight in fifty is longer than this profile, and costs more than it adds.
    constexpr size_t steps = 32;
    bin.depths = {4.5 * medium.free_path_angstrom(bin.kev) / steps, std::vector<double>(steps + 1)};
    std::vector<double>& within = bin.depths.share_within;
    within[1] = 1e-6;  // So that a bin without electrons still has a profile.
    for (const std::vector<Exit>& group : groups) {
      for (const Exit& exit : group) {
        // Shared between the two nearest energies, which keeps the mean.
        const double weight = std::max(1 - std::abs(exit.kev - bin.kev) / spacing, 0.0);
        const double step = exit.flight_angstrom / bin.depths.step_angstrom;
        bin.electrons += weight;
        if (step < steps) within[static_cast<size_t>(step) + 1] += weight;
      }
    }

    std::partial_sum(within.begin(), within.end(), within.begin());
    const double total = within.back();
    for (double& share : within) share /= total;
  }
  return bins;
}

}  // namespace kikudex
