#include "io/masters/emsoft_dictionary.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/text.hpp"
#include "io/hdf5/euler_datasets.hpp"
#include "io/masters/emsoft_crystal.hpp"
#include "io/scans/readers.hpp"
#include "io/vendors/pattern_centres.hpp"

namespace kikudex {
namespace {

constexpr const char* patterns_group = "EMData/EBSD";
constexpr const char* settings_group = "NMLparameters/EBSDNameList";
constexpr const char* version_path = "EMheader/EBSD/Version";

}  // namespace

StoredDictionary read_emsoft_dictionary(const std::filesystem::path& path) {
  const hdf5::File file = hdf5::File::open(path);
  if (!file.has(fmt::format("{}/EBSDPatterns", patterns_group))) {
    file.fail(fmt::format("this is not a dictionary, as it lacks /{}/EBSDPatterns; {}",
                          patterns_group,
                          file.has("EMData/EBSDmaster")
                              ? "it is a master pattern, so name it as 'master'"
                              : "'dictionary' takes the output of EMEBSD or 'kikudex dictionary'"));
  }
  const hdf5::Group data = file.group(patterns_group);
  StoredDictionary dictionary;
  static_cast<ScanFile&>(dictionary) = read_emsoft_scan(file);
  dictionary.structure = read_crystal_data(file);
  dictionary.angles = read_euler(data.dataset("EulerAngles"));
  if (dictionary.patterns->count() != dictionary.angles.size()) {
    data.fail(fmt::format("it has {} EBSDPatterns but {} EulerAngles; simulate it again",
                          dictionary.patterns->count(), dictionary.angles.size()));
  }
  dictionary.masked =
      lower_case(file.text(fmt::format("{}/maskpattern", settings_group))).starts_with('y');
  return dictionary;
}

hdf5::Dataset start_emsoft_dictionary(hdf5::File& file, const PhaseInfo& phase,
                                      const Projector& projector,
                                      std::span<const PackedEuler> angles) {
  const Detector& detector = projector.detector();
  write_crystal_data(file, phase.structure);
  // These two name the layout and the sign of xpc.
  file.add_text("EMheader/EBSD/ProgramName", "EMEBSD.f90");
  file.add_text(version_path, "5_0_0_0");

  constexpr double pixel_size_um = 50;  // Any will do: only its ratio to L counts.
  const auto [x, y, distance] = to_emsoft5(detector.pc, detector.shape, pixel_size_um);
  hdf5::Group settings = file.add_group(settings_group);
  settings.add_number("numsx", static_cast<std::int32_t>(detector.shape.columns));
  settings.add_number("numsy", static_cast<std::int32_t>(detector.shape.rows));
  settings.add_number("binning", 1);
  for (const auto& [name, value] : {std::pair{"xpc", x},
                                    {"ypc", y},
                                    {"L", distance},
                                    {"delta", pixel_size_um},
                                    {"energymin", projector.energies().lowest_kev},
                                    {"energymax", projector.energies().highest_kev},
                                    {"thetac", detector.angles.tilt_deg}}) {
    settings.add_number(name, value);
  }
  settings.add_text("bitdepth", "float");
  settings.add_text("makedictionary", "n");
  settings.add_text("maskpattern", "n");
  file.add_number("kikudex/sample_tilt", detector.angles.sample_tilt_deg);
  file.add_number("kikudex/azimuthal", detector.angles.azimuthal_deg);
  file.add_number("kikudex/twist", detector.angles.twist_deg);

  hdf5::Group data = file.add_group(patterns_group);
  data.set_attribute("HDF_FileVersion", "4.1");
  data.add_text("xtalname", phase.name + ".xtal");
  data.add_number("numangles", static_cast<std::int32_t>(angles.size()));
  hdf5::Dataset euler = data.add_dataset<float>("EulerAngles", {angles.size(), 3});
  write_euler(euler, 0, angles);
  return data.add_dataset<float>("EBSDPatterns",
                                 {angles.size(), detector.shape.rows, detector.shape.columns});
}

}  // namespace kikudex
