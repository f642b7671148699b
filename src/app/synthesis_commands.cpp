#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/commands.hpp"
#include "core/text.hpp"
#include "crystal/built_in.hpp"
#include "crystal/contents.hpp"
#include "crystal/symmetry.hpp"
#include "jobs/jobs.hpp"
#include "jobs/master_job.hpp"

namespace kikudex {
namespace {

template <auto Job>
void write_patterns(const Arguments& arguments, Monitor& monitor) {
  const std::string output = arguments.text("--output");
  const WrittenPatterns written = Job(config_of(arguments), output, arguments.overwrite(), monitor);
  if (arguments.quiet()) return;
  fmt::print("Wrote {} patterns of {} pixels to {}\n", with_commas(written.count),
             to_string(written.shape), output);
}

void list_crystals() {
  for (const BuiltInCrystal& crystal : built_in_crystals()) {
    fmt::print("{:<24}{}, {}\n", crystal.name, crystal.formula, crystal.space_group);
    if (!crystal.other_names.empty())
      fmt::print("{:24}Also: {}\n", "", fmt::join(crystal.other_names, ", "));
    fmt::print("{:24}{}\n", "", crystal.source);
  }
}

void run_master(const Arguments& arguments, Monitor& monitor) {
  if (arguments.has("--list")) return list_crystals();
  MasterSettings settings;
  if (!arguments.has("CRYSTAL") || !arguments.has("--output"))
    throw InputError(
        "CRYSTAL and --output are required; or pass --list to see the built-in crystals");
  const double thickness =
      arguments.has("--thickness-nm")
          ? arguments.number("--thickness-nm", 0, Illumination::least_thickness_nm,
                             Illumination::most_thickness_nm)
          : 0;
  settings.beam = illumination(
      arguments.number("--kv", settings.beam.kv, Illumination::least_kv, Illumination::most_kv),
      arguments.number("--sample-tilt", thickness > 0 ? 0 : settings.beam.sample_tilt_deg, -90, 90),
      thickness);
  settings.min_spacing_angstrom =
      arguments.number("--min-spacing", settings.min_spacing_angstrom,
                       MasterSettings::least_spacing, MasterSettings::most_spacing);
  const Structure structure =
      write_master({arguments.text("CRYSTAL"), settings, arguments.text("--output"),
                    arguments.text("--image"), arguments.overwrite()},
                   monitor);
  if (arguments.quiet()) return;
  fmt::print("Space group  {} (point group {})\n", structure.space_group,
             Symmetry::of(structure).point_group());
  fmt::print("Cell         {:g} angstroms; {:g} deg\n", fmt::join(structure.lengths_angstrom, ", "),
             fmt::join(structure.angles_deg, ", "));
  fmt::print("Atoms        {} in the cell\n", cell_contents(structure).size());
  fmt::print("Master       {}\n", arguments.text("--output"));
}

}  // namespace

std::vector<Command> synthesis_commands() {
  const Option output = output_option("The HDF5 file to write");
  const std::vector<Option> from_config{config_option(), output, set_option(), overwrite_option()};
  return {
      {"master",
       "Simulate a crystal's master pattern, in EMsoft's layout",
       "olivine.cif -o olivine.h5 --kv 15 --image olivine.png",
       {{"CRYSTAL", Option::Count::optional,
         "A .cif, an .xtal or other HDF5 file with /CrystalData, or a built-in name"},
        {"-o,--output", Option::Count::optional, "The HDF5 file to write", "FILE"},
        {"--list", Option::Count::flag, "Only list the built-in crystals"},
        {"--sample-tilt", Option::Count::optional,
         "The sample's tilt; default: 70, or 0 for a foil", "DEG"},
        {"--thickness-nm", Option::Count::optional, "Simulate a foil in transmission (TKD)", "T"},
        {"--kv", Option::Count::optional, "The accelerating voltage, from 5 to 40; default: 20",
         "KV"},
        {"--min-spacing", Option::Count::optional,
         "The smallest d-spacing that is simulated; default: 0.5", "ANGSTROMS"},
        {"--image", Option::Count::optional, "Also draw both hemispheres", "FILE.png"},
        overwrite_option()},
       run_master},
      {"dictionary", "Write the dictionary of a one-phase config, in EMsoft's layout",
       "steel.toml -o dictionary.h5", from_config, write_patterns<write_dictionary>},
      {"simulate", "Write a synthetic scan with known orientations",
       "steel.toml -o scan.h5 --set simulate.correlation=0.2", from_config,
       write_patterns<simulate_scan>},
  };
}

}  // namespace kikudex
