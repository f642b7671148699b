#include "simulation/master_simulation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>
#include <numbers>
#include <numeric>

#include "core/bytes.hpp"
#include "core/progress_meter.hpp"
#include "crystal/contents.hpp"
#include "simulation/bloch.hpp"

namespace kikudex {
namespace {

constexpr double most_master_seconds = 12 * 3600;

/// Whoever asks for a coarser spacing or grid than usual wants speed.
BeamLimits limits_for(const Structure& structure, const MasterSettings& settings) {
  constexpr BeamLimits rough_limits{60, 50, 16};
  if (settings.side < MasterSettings().side) return rough_limits;
  constexpr double small_cell_angstrom3 = 50;
  const double centring = static_cast<double>(operators_of(structure).size()) /
                          static_cast<double>(point_operators(structure).size());
  const bool is_small = determinant(cell_axes(structure)) / centring < small_cell_angstrom3;
  return is_small && settings.min_spacing_angstrom <= MasterSettings().min_spacing_angstrom
             ? small_cell_limits
             : usual_limits;
}

/// Rising. Throws InputError if the range holds none.
std::vector<double> chosen_energies(const MasterSettings& settings) {
  const double kv = settings.beam.kv;
  if (!settings.energies || settings.beam.thickness_nm > 0) return {kv};
  std::vector<double> all, chosen;
  for (int tenths = 5; tenths <= 10; ++tenths) {
    if (settings.energies->holds(all.emplace_back(kv * tenths / 10))) chosen.push_back(all.back());
  }
  if (chosen.empty()) {
    throw InputError(fmt::format(
        "energy_kev includes none of the simulated energies; they are {:g}", fmt::join(all, ", ")));
  }
  return chosen;
}

/// For each texel, its equivalent in one fundamental region of the point group.
std::vector<Vector3> representatives(const Structure& structure, size_t side, ThreadPool& pool) {
  const std::vector<Matrix3> group = point_operators(structure);
  // The region is where directions are nearest to one that lies on no axis or mirror.
  std::vector<Vector3> insides;
  insides.reserve(group.size());
  for (const Matrix3& op : group)
    insides.push_back(product(transposed(op), Vector3{0.3137, 0.1071, 0.9434}));
  std::vector<Vector3> found(2 * side * side);
  pool.for_each(2 * side, [&](size_t row) {
    for (size_t texel = row * side; texel < (row + 1) * side; ++texel) {
      const Vector3 direction = lambert_direction(texel, side);
      size_t best = 0;
      double nearest = dot(direction, insides[0]);
      for (size_t i = 1; i < group.size(); ++i) {
        if (const double own = dot(direction, insides[i]); own > nearest + 1e-9)
          std::tie(best, nearest) = std::pair(i, own);
      }
      found[texel] = product(group[best], direction);
    }
  });
  return found;
}

/// The texels of that region, and those around it that interpolation needs where an operator does
/// not map the grid onto itself.
std::vector<size_t> needed_texels(std::span<const Vector3> directions, size_t side,
                                  ThreadPool& pool) {
  std::vector<std::atomic<bool>> needed(directions.size());
  pool.for_each(2 * side, [&](size_t row) {
    for (const Vector3& direction : directions.subspan(row * side, side)) {
      lambert_stencil(direction, side, [&](size_t texel, float /*weight*/) {
        if (!needed[texel].load(std::memory_order_relaxed)) needed[texel] = true;
      });
    }
  });
  std::vector<size_t> texels;
  for (size_t texel = 0; texel < needed.size(); ++texel) {
    if (needed[texel]) texels.push_back(texel);
  }
  return texels;
}

/// A row for each texel, and a column for each energy. The texels go to the ranks round-robin.
Matrix<float> yields_at(std::span<const size_t> texels, size_t side,
                        std::span<const BlochYield> yields, ThreadPool& pool, Monitor& monitor,
                        const SharedWork& shared) {
  constexpr size_t together = 12;
  const auto count_of = [&](size_t rank) {
    return (texels.size() + shared.ranks - 1 - rank) / shared.ranks;
  };
  Matrix<float> own({count_of(shared.rank), yields.size()});
  ProgressMeter meter(monitor, "directions", own.rows());
  pool.for_each(divide_up(own.rows(), together), [&](size_t batch) {
    const size_t first = batch * together, end = std::min(first + together, own.rows());
    monitor.throw_if_stopped();
    std::vector<Vector3> directions;
    for (size_t i = first; i < end; ++i)
      directions.push_back(lambert_direction(texels[i * shared.ranks + shared.rank], side));
    for (size_t e = 0; e < yields.size(); ++e) {
      for (size_t i = first; const float yield : yields[e](directions)) own(i++, e) = yield;
    }
    meter.add(static_cast<double>(end - first));
  });
  meter.finish();
  if (shared.ranks == 1) return own;
  Matrix<float> all({texels.size(), yields.size()});
  for (size_t rank = 0; rank < shared.ranks; ++rank) {
    ByteWriter writer;
    if (rank == shared.rank) writer.put_all<float>(own.values());
    shared.broadcast(writer.bytes, rank);
    const std::vector<float> theirs = ByteReader(writer.bytes).take_all<float>();
    for (size_t i = 0; i < theirs.size(); ++i)
      all(i / yields.size() * shared.ranks + rank, i % yields.size()) = theirs[i];
  }
  return all;
}

/// This is estimated from Wilson statistics, since the structure factors of a huge cell are slow to
/// compute themselves.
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
    beams += count *
             std::min(usual_limits.own * strength * wavelength_angstrom(settings.beam.kv) / (2 * g),
                      1.0);
  }
  // The three rates were measured on a core with AVX2.
  const double directions =
      2.0 * static_cast<double>(chosen_energies(settings).size() * settings.side * settings.side) /
      group_order;
  return directions * (4e-10 * reflections + 3e-8 * beams * beams) +
         4e-9 * StructureFactors::table_size(structure, settings.min_spacing_angstrom) *
             static_cast<double>(atoms.size());
}

}  // namespace

Illumination illumination(double kv, double sample_tilt_deg, double thickness_nm) {
  constexpr double steepest_deg = 85;
  const double tilt = std::round(std::abs(sample_tilt_deg));
  // For on-axis transmission, some programs tilt the sample by 90 degrees in place of the detector.
  const bool is_on_axis = thickness_nm > 0 && tilt >= steepest_deg;
  return {kv, is_on_axis ? 0 : std::min(tilt, steepest_deg), thickness_nm};
}

MasterPattern SpectralMaster::summed() const {
  MasterPattern master{
      structure, settings.side, std::vector<float>(squares.columns()), {kev.front(), kev.back()}};
  const double total = std::accumulate(electrons.begin(), electrons.end(), 0.0);
  for (size_t e = 0; e < kev.size(); ++e) {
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
    return 1.2 * sizeof(FourierCoefficients) *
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
                               ThreadPool& pool, Monitor& monitor, const SharedWork& shared) {
  const StructureFactors factors(structure, settings.min_spacing_angstrom, pool);
  if (factors.reflections().empty()) {
    throw InputError(fmt::format(
        "this crystal has no lattice planes {} angstroms or more apart; lower min_spacing",
        settings.min_spacing_angstrom));
  }
  const std::vector<ExitSpectrumBin> bins =
      exit_spectrum(structure, settings.beam, chosen_energies(settings), pool);
  const std::vector<Vector3> directions = representatives(structure, settings.side, pool);
  const std::vector<size_t> texels = needed_texels(directions, settings.side, pool);
  SpectralMaster master{
      structure, settings, {}, {}, Matrix<float>({bins.size(), directions.size()})};
  std::vector<BlochYield> yields;
  for (const ExitSpectrumBin& bin : bins) {
    master.kev.push_back(bin.kev);
    master.electrons.push_back(std::max(std::round(bin.electrons), 1.0));
    yields.emplace_back(factors, bin, limits_for(structure, settings));
  }
  const Matrix<float> found = yields_at(texels, settings.side, yields, pool, monitor, shared);
  Matrix<float> computed(master.squares.shape());
  for (size_t i = 0; i < texels.size(); ++i) {
    for (size_t e = 0; e < bins.size(); ++e) computed(e, texels[i]) = found(i, e);
  }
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
