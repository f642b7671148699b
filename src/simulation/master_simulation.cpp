#include "simulation/master_simulation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numbers>

#include "crystal/contents.hpp"
#include "simulation/bloch.hpp"

namespace kikudex {
namespace {

constexpr double most_master_seconds = 12 * 3600;

/// For each texel, its equivalent in one fundamental region of the point group.
std::vector<Vector3> representatives(const Structure& structure, size_t side) {
  const std::vector<Matrix3> group = point_operators(structure);
  const Vector3 inside{0.3137, 0.1071, 0.9434};  // On no axis or mirror.
  std::vector<Vector3> found(2 * side * side);
  for (size_t texel = 0; texel < found.size(); ++texel) {
    const Vector3 direction = found[texel] = lambert_direction(texel, side);
    for (const Matrix3& op : group) {
      const Vector3 image = product(op, direction);
      if (dot(image, inside) > dot(found[texel], inside) + 1e-9) found[texel] = image;
    }
  }
  return found;
}

/// The texels of that region, and those around it that interpolation needs where an operator does
/// not map the grid onto itself.
std::vector<size_t> needed_texels(std::span<const Vector3> directions, size_t side) {
  std::vector<bool> needed(directions.size());
  for (const Vector3& direction : directions) {
    lambert_stencil(direction, side, [&](size_t texel, float /*weight*/) { needed[texel] = true; });
  }
  std::vector<size_t> texels;
  for (size_t texel = 0; texel < needed.size(); ++texel) {
    if (needed[texel]) texels.push_back(texel);
  }
  return texels;
}

/// From Wilson's statistics, as the structure factors of a huge cell would take long themselves.
double likely_thread_seconds(const Structure& structure, const MasterSettings& settings) {
  const std::vector<Atom> atoms = cell_contents(structure);
  const auto group_order = static_cast<double>(point_operators(structure).size());
  const double centring = static_cast<double>(operators_of(structure).size()) / group_order;
  const double volume = determinant(cell_axes(structure));
  constexpr int shells = 16;
  const double thickness = 1 / (settings.min_spacing_angstrom * shells);
  double reflections = 0, beams = 1;
  for (int shell = 0; shell < shells; ++shell) {
    const double g = (shell + 0.5) * thickness;
    double squares = 0;
    for (const Atom& atom : atoms) {
      const AtomSite& site = structure.sites[atom.site];
      squares += std::pow(site.occupancy * elastic_factor(site, g / 2), 2);
    }
    const double strength = std::sqrt(centring * squares) / (std::numbers::pi * volume);
    const double count = 4 * std::numbers::pi * g * g * thickness * volume / centring;
    reflections += count;
    beams +=
        count *
        std::min(beam_reach * strength * wavelength_angstrom(0.75 * settings.kv) / (2 * g), 1.0);
  }
  // The three rates were measured on a core with AVX2.
  const double directions =
      2.0 * static_cast<double>(simulated_energies * settings.side * settings.side) / group_order;
  return directions * (2e-9 * reflections + 3e-8 * beams * beams) +
         4e-9 * StructureFactors::table_size(structure, settings.min_spacing_angstrom) *
             static_cast<double>(atoms.size());
}

}  // namespace

MasterPattern SpectralMaster::summed(const std::optional<EnergyRange>& range) const {
  MasterPattern master{structure, settings.side, std::vector<float>(squares.columns()), {}};
  std::vector<size_t> used;
  double total = 0;
  for (size_t e = 0; e < kev.size(); ++e) {
    if (range && !range->holds(kev[e])) continue;
    used.push_back(e);
    total += electrons[e];
  }
  if (!(total > 0)) {
    throw InputError(fmt::format(
        "energy_kev takes in none of the simulated energies; they are {:g}", fmt::join(kev, ", ")));
  }
  master.energies = {kev[used.front()], kev[used.back()]};
  for (const size_t e : used) {
    const auto weight = static_cast<float>(electrons[e] / total);
    for (size_t i = 0; i < squares.columns(); ++i) master.intensity[i] += weight * squares(e, i);
  }
  return master;
}

double check_affordable(const Structure& structure, const MasterSettings& settings,
                        const Resources& resources, const std::string& origin) {
  const auto seconds = [&](const MasterSettings& tried) {
    return likely_thread_seconds(structure, tried) / static_cast<double>(resources.threads);
  };
  const auto bytes = [&](const MasterSettings& tried) {
    return 1.2 * sizeof(Coefficients) *
           StructureFactors::table_size(structure, tried.min_spacing_angstrom);
  };
  const auto fits = [&](const MasterSettings& tried) {
    return seconds(tried) <= most_master_seconds && bytes(tried) <= resources.memory_bytes;
  };
  if (fits(settings)) return seconds(settings);
  MasterSettings coarser = settings;
  while (coarser.min_spacing_angstrom < MasterSettings::most_spacing && !fits(coarser)) {
    coarser.min_spacing_angstrom = std::floor(10 * coarser.min_spacing_angstrom + 1.001) / 10;
  }
  throw InputError(fmt::format(
      "{}: this cell would take about {:.0f} hours on {} threads, and {:.1f} GiB; the limits are "
      "{:.0f} hours and {:.1f} GiB. {}",
      origin, seconds(settings) / 3600, resources.threads, bytes(settings) / bytes_per_gib,
      most_master_seconds / 3600, resources.memory_bytes / bytes_per_gib,
      fits(coarser) ? fmt::format("It fits with min_spacing = {0:.1f} (--min-spacing {0:.1f}), "
                                  "which leaves out the finer bands",
                                  coarser.min_spacing_angstrom)
                    : "No min_spacing makes it fit; use a smaller cell of the same structure"));
}

SpectralMaster simulate_master(const Structure& structure, const MasterSettings& settings,
                               ThreadPool& pool, Monitor& monitor) {
  const StructureFactors factors(structure, settings.min_spacing_angstrom, pool);
  if (factors.reflections().empty()) {
    throw InputError(fmt::format(
        "this crystal has no lattice planes {} angstroms or more apart; lower min_spacing",
        settings.min_spacing_angstrom));
  }
  const std::vector<ExitSpectrumBin> bins = exit_spectrum(structure, settings.kv, pool);
  const std::vector<Vector3> directions = representatives(structure, settings.side);
  const std::vector<size_t> texels = needed_texels(directions, settings.side);
  SpectralMaster master{
      structure, settings, {}, {}, Matrix<float>({bins.size(), directions.size()})};
  Matrix<float> computed(master.squares.shape());
  std::vector<BlochYield> yields;
  for (const ExitSpectrumBin& bin : bins) {
    master.kev.push_back(bin.kev);
    master.electrons.push_back(std::round(bin.electrons));
    yields.emplace_back(factors, bin);
  }
  std::mutex mutex;
  Progress progress{"directions", 0, static_cast<double>(texels.size())};
  monitor.report(progress);
  pool.for_each(texels.size(), [&](size_t i) {
    monitor.throw_if_stopped();
    const Vector3 direction = lambert_direction(texels[i], settings.side);
    for (size_t e = 0; e < bins.size(); ++e)
      computed(e, texels[i]) = static_cast<float>(yields[e](direction));
    const std::scoped_lock lock(mutex);
    ++progress.done;
    monitor.report(progress);
  });
  pool.for_each(2 * settings.side, [&](size_t row) {
    for (size_t texel = row * settings.side; texel < (row + 1) * settings.side; ++texel) {
      lambert_stencil(directions[texel], settings.side, [&](size_t from, float weight) {
        for (size_t e = 0; e < bins.size(); ++e)
          master.squares(e, texel) += weight * computed(e, from);
      });
    }
  });
  return master;
}

}  // namespace kikudex
