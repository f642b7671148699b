#include "simulation/monte_carlo.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <numbers>
#include <numeric>
#include <optional>

#include "core/random.hpp"
#include "core/sorting.hpp"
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

/// Only the depth and the direction's cosine to the inward normal matter in a flat sample. Of a
/// foil, only those electrons count that leave by the bottom after they have been scattered.
std::optional<Exit> follow_electron(const Medium& medium, const Illumination& beam,
                                    double lowest_kev, RandomStream& random) {
  const double bottom = 10 * beam.thickness_nm;
  double depth = 0, inward = std::cos(to_radians(beam.sample_tilt_deg));
  for (double kev = beam.kv; kev > lowest_kev;) {
    const double flight = -medium.free_path_angstrom(kev) * std::log(1.0F - random.uniform());
    const double next = depth + flight * inward;
    if (next < 0) return bottom > 0 ? std::nullopt : std::optional(Exit{kev, -depth / inward});
    if (bottom > 0 && next > bottom)
      return depth > 0 ? std::optional(Exit{kev, (bottom - depth) / inward}) : std::nullopt;
    depth = next;
    kev -= flight * medium.loss_kev_per_angstrom(kev);
    const double alpha = medium.screening(std::max(kev, lowest_kev)), share = random.uniform();
    const double cosine = 1 - 2 * alpha * share / (1 + alpha - share);
    const double sines = std::sqrt(std::max((1 - cosine * cosine) * (1 - inward * inward), 0.0));
    inward = inward * cosine + sines * std::cos(std::numbers::pi_v<float> * random.uniform());
  }
  return std::nullopt;
}

/// An electron is shared between the energies within `spacing_kev` of its own, which keeps the
/// mean.
ExitSpectrumBin bin_of(std::span<const Exit> exits, double kev, double spacing_kev,
                       const Medium& medium) {
  // One flight in fifty is longer than this profile, and costs more than it adds.
  constexpr size_t steps = 32;
  ExitSpectrumBin bin{
      kev, 0, {4.5 * medium.free_path_angstrom(kev) / steps, std::vector<double>(steps + 1)}};
  std::vector<double>& within = bin.depths.share_within;
  within[1] = 1e-6;  // So that a bin without electrons still has a profile.
  for (const Exit& exit : exits) {
    const double weight = std::max(1 - std::abs(exit.kev - kev) / spacing_kev, 0.0);
    const double step = exit.flight_angstrom / bin.depths.step_angstrom;
    bin.electrons += weight;
    if (step < steps) within[static_cast<size_t>(step) + 1] += weight;
  }
  std::partial_sum(within.begin(), within.end(), within.begin());
  const double total = within.back();
  for (double& share : within) share /= total;
  // Inelastic losses end the channelling sooner than the flight, above all in light crystals. Both
  // numbers were fitted; see docs/masters.md.
  constexpr double coherent_share = 0.8, most_angstrom_per_kev = 18;
  bin.depths.step_angstrom *=
      std::min(coherent_share, most_angstrom_per_kev * kev / bin.depths.deepest());
  return bin;
}

}  // namespace

std::vector<ExitSpectrumBin> exit_spectrum(const Structure& structure, const Illumination& beam,
                                           std::span<const double> kev, ThreadPool& pool) {
  const Medium medium(structure);
  const bool is_foil = beam.thickness_nm > 0;
  const double spacing = beam.kv / 10;
  const double lowest_kev = is_foil ? beam.kv / 2 : std::max(kev.front() - spacing, beam.kv / 2);
  std::vector<std::vector<Exit>> groups(electron_groups);
  pool.for_each(groups.size(), [&](size_t group) {
    RandomStream random(1, "electrons", group);
    for (size_t i = 0; i < group_electrons; ++i) {
      if (const auto exit = follow_electron(medium, beam, lowest_kev, random))
        groups[group].push_back(*exit);
    }
  });
  std::vector<Exit> exits;
  for (const std::vector<Exit>& group : groups)
    exits.insert(exits.end(), group.begin(), group.end());
  std::vector<ExitSpectrumBin> bins;
  if (!is_foil) {
    for (const double own : kev) bins.push_back(bin_of(exits, own, spacing, medium));
    return bins;
  }
  constexpr size_t least_transmitted = 100;
  if (exits.size() < least_transmitted) {
    throw InputError(fmt::format(
        "hardly any electrons of {:g} kV pass through a foil of {:g} nm of this crystal; check "
        "thickness_nm",
        beam.kv, beam.thickness_nm));
  }
  // Those that have lost least give the sharp bands, as in backscatter.
  sort_stably(exits, std::less(), &Exit::kev);
  const double typical_kev = std::round(100 * exits[3 * exits.size() / 4].kev) / 100;
  return {bin_of(exits, typical_kev, spacing, medium)};
}

}  // namespace kikudex
