#include "io/masters/emsoft_master.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "io/masters/emsoft_crystal.hpp"
#include "io/masters/simulation_mark.hpp"
#include "io/vendors/unread_formats.hpp"
#include "simulation/monte_carlo.hpp"

namespace kikudex {
namespace {

/// The names in a master's file, for backscatter or for transmission.
struct MasterLayout {
  std::string path(std::string_view form) const { return fmt::format(fmt::runtime(form), kind); }
  std::string counts() const { return fmt::format("EMData/{}/accum_e", monte_carlo); }

  std::string_view kind, monte_carlo, beam_list;
};
constexpr MasterLayout backscatter_layout{"EBSD", "MCOpenCL", "NMLparameters/MCCLNameList"},
    transmission_layout{"TKD", "MCfoil", "NMLparameters/MCCLfoilNameList"};

const MasterLayout& layout_of(const hdf5::File& file) {
  return file.has("EMData/TKDmaster") ? transmission_layout : backscatter_layout;
}

constexpr std::array hemisphere_names{"mLPNH", "mLPSH"};
constexpr size_t most_master_side = 8193;

/// The number of electrons at each energy, or ones.
std::vector<double> electron_counts(const hdf5::File& file, size_t energies) {
  const std::string path = layout_of(file).counts();
  std::vector<double> counts(energies, 1);
  if (energies == 1 || !file.has(path)) return counts;
  const hdf5::Dataset dataset = file.dataset(path);
  if (dataset.extents().size() != 3 || dataset.extents()[2] != energies) {
    dataset.fail(fmt::format("its last axis must have the master's {} energies; simulate it again",
                             energies));
  }
  std::ranges::fill(counts, 0);
  const std::vector<float> values = dataset.read_all<float>();
  for (size_t i = 0; i < values.size(); ++i) counts[i % energies] += values[i];
  return counts;
}

/// The master's energies; zeros if it does not list them and no range has to be picked.
std::vector<double> listed_energies(const hdf5::Group& data, size_t energies, bool needed) {
  if (!needed && !data.has("EkeVs")) return std::vector<double>(energies);
  const hdf5::Dataset dataset = data.dataset("EkeVs");
  if (dataset.size() != energies) dataset.fail("it must list each of the master's energies");
  return dataset.read_all<double>();
}

/// They sum to 1.
std::vector<double> energy_weights(const hdf5::File& file, std::span<const double> kev,
                                   std::optional<EnergyRange> range) {
  std::vector<double> weights = electron_counts(file, kev.size());
  for (size_t e = 0; e < kev.size(); ++e) {
    if (range && !range->holds(kev[e])) weights[e] = 0;
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (!(total > 0)) {
    file.fail(range ? fmt::format("it has no electrons from {} to {} keV; set energy_kev to "
                                  "include some of its energies: {:g}",
                                  range->lowest_kev, range->highest_kev, fmt::join(kev, ", "))
                    : "its Monte Carlo run (accum_e) counted no electrons; simulate it again");
  }
  for (double& weight : weights) weight /= total;
  return weights;
}

/// One square at a time, since all the sites and energies together can take gigabytes.
void add_squares(const hdf5::Dataset& dataset, std::span<const double> weights,
                 std::span<float> sum) {
  const hdf5::Extents& extents = dataset.extents();
  std::vector<float> square(sum.size());
  for (size_t site = 0; site < extents[0]; ++site) {
    for (size_t energy = 0; energy < extents[1]; ++energy) {
      if (weights[energy] == 0) continue;
      dataset.read({site, energy, 0, 0}, {1, 1, extents[2], extents[3]}, square.data());
      const auto weight = static_cast<float>(weights[energy]);
      for (size_t i = 0; i < sum.size(); ++i) sum[i] += weight * square[i];
    }
  }
  const auto [lowest, highest] = std::ranges::minmax(sum);
  if (lowest == highest || !std::ranges::all_of(sum, [](float v) { return std::isfinite(v); })) {
    dataset.fail("it is blank or not finite at the chosen energies; let the simulation finish");
  }
}

}  // namespace

MasterPattern read_emsoft_master(const std::filesystem::path& path,
                                 std::optional<EnergyRange> energies) {
  refuse_unread_format(path);
  const hdf5::File file = hdf5::File::open(path);
  const std::string master_group = layout_of(file).path("EMData/{}master");
  if (!file.has(fmt::format("{}/{}", master_group, hemisphere_names[0]))) {
    file.fail(fmt::format("this is not an EBSD master pattern, as it lacks /{}/{}; {}",
                          master_group, hemisphere_names[0],
                          file.has("EMData/EBSD/EBSDPatterns")
                              ? "it holds patterns, so name it as 'dictionary'"
                              : "'master' takes the output of 'kikudex master' or of EMsoft's "
                                "EMEBSDmaster; name a structure as 'crystal'"));
  }
  const std::string grid =
      file.text(layout_of(file).path("NMLparameters/{}MasterNameList/latgridtype"));
  if (!grid.empty() && !lower_case(grid).starts_with("lambert")) {
    file.fail(fmt::format("its latgridtype is '{}'; simulate it with 'Lambert'", grid));
  }

  const hdf5::Group data = file.group(master_group);
  const hdf5::Extents extents = data.dataset(hemisphere_names[0]).extents();
  if (extents.size() != 4 || extents[2] != extents[3] || extents[2] % 2 == 0 || extents[2] < 3 ||
      extents[2] > most_master_side || data.dataset(hemisphere_names[1]).extents() != extents) {
    data.fail(fmt::format(
        "mLPNH is ({}), but it and mLPSH must both be (sites, energies, M, M), with an odd M of up "
        "to {}; simulate it again",
        fmt::join(extents, ", "), most_master_side));
  }
  const size_t texels = extents[2] * extents[3];
  const std::vector<double> kev = listed_energies(data, extents[1], energies.has_value());
  const std::vector<double> weights = energy_weights(file, kev, energies);
  std::vector<double> used;
  for (size_t e = 0; e < kev.size(); ++e) {
    if (weights[e] != 0) used.push_back(kev[e]);
  }
  MasterPattern master{read_crystal_data(file),
                       extents[2],
                       std::vector<float>(2 * texels),
                       {std::ranges::min(used), std::ranges::max(used)}};
  for (size_t half = 0; half < 2; ++half) {
    add_squares(data.dataset(hemisphere_names[half], 2), weights,
                std::span(master.intensity).subspan(half * texels, texels));
  }
  // Opposite directions lie at opposite ends of the two squares.
  if (is_inverted_master(file)) std::ranges::reverse(master.intensity);
  return master;
}

void write_emsoft_master(hdf5::File& file, const SpectralMaster& master, const std::string& name) {
  const size_t side = master.settings.side, energies = master.kev.size();
  write_crystal_data(file, master.structure);
  const Illumination& lit = master.settings.beam;
  const MasterLayout& layout = lit.thickness_nm > 0 ? transmission_layout : backscatter_layout;
  // Readers know the layout by this name.
  file.add_text(layout.path("EMheader/{}master/ProgramName"), layout.path("EM{}master.f90"));
  hdf5::Group settings = file.add_group(layout.path("NMLparameters/{}MasterNameList"));
  settings.add_number("npx", static_cast<std::int32_t>(side / 2));
  settings.add_number("dmin", master.settings.min_spacing_angstrom / 10);
  settings.add_number("combinesites", 1);
  settings.add_text("latgridtype", "Lambert");
  hdf5::Group beam = file.add_group(std::string(layout.beam_list));
  if (lit.thickness_nm > 0) beam.add_number("thickness", lit.thickness_nm);
  beam.add_number("sig", lit.thickness_nm > 0 ? -lit.sample_tilt_deg : lit.sample_tilt_deg);
  beam.add_number("omega", 0.0);
  beam.add_number("EkeV", lit.kv);
  beam.add_number("Ehistmin", master.kev[0]);
  beam.add_number("Ebinsize", lit.kv / 10);
  beam.add_number("numsx", 1);
  beam.add_text("xtalname", fmt::format("{0}/{0}.xtal", name));  // kikuchipy takes the folder.
  file.add_dataset<std::int32_t>(layout.counts(), {1, 1, energies})
      .write<double>(0, master.electrons);
  hdf5::Group data = file.add_group(layout.path("EMData/{}master"));
  mark_simulation(data);
  data.add_dataset<float>("EkeVs", {energies}).write<double>(0, master.kev);
  data.add_number("numEbins", static_cast<std::int32_t>(energies));
  data.add_number("numset", 1);
  for (size_t half = 0; half < 2; ++half) {
    hdf5::Dataset pictures =
        data.add_dataset<float>(half == 0 ? "masterSPNH" : "masterSPSH", {energies, side, side});
    std::vector<float> squares;
    for (size_t e = 0; e < energies; ++e) {
      std::ranges::copy(master.squares.row(e).subspan(half * side * side, side * side),
                        std::back_inserter(squares));
      pictures.write<float>(e, stereographic(master.squares.row(e), side, half == 1, 0).values());
    }
    data.add(hemisphere_names[half], squares, {1, energies, side, side});
  }
}

}  // namespace kikudex
