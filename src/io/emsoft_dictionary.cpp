#include "io/emsoft_dictionary.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "io/emsoft_crystal.hpp"
#include "io/euler_datasets.hpp"
#include "io/hdf5_patterns.hpp"
#include "io/pattern_centres.hpp"

namespace kikudex {
namespace {

constexpr const char* patterns_group = "EMData/EBSD";
constexpr const char* settings_group = "NMLparameters/EBSDNameList";
constexpr const char* version_path = "EMheader/EBSD/Version";

std::optional<double> emebsd_setting(const hdf5::File& file, std::string_view name) {
  return file.number(fmt::format("{}/{}", settings_group, name));
}

/// `shape` is the detector's before binning, as the settings are.
std::optional<PatternCentre> read_simulated_pc(const hdf5::File& file, std::optional<Shape> shape) {
  const auto x = emebsd_setting(file, "xpc"), y = emebsd_setting(file, "ypc");
  const auto distance = emebsd_setting(file, "L"), pixel = emebsd_setting(file, "delta");
  const std::string version = file.text(version_path);
  if (!shape || !x || !y || !distance || !pixel || version.empty()) return std::nullopt;
  return to_bruker({*x, *y, *distance},
                   version[0] < '5' ? PcConvention::emsoft4 : PcConvention::emsoft5, *shape,
                   *pixel);
}

}  // namespace

StoredDictionary read_emsoft_dictionary(const std::filesystem::path& path) {
  const hdf5::File file = hdf5::File::open(path);
  if (!file.has(fmt::format("{}/EBSDPatterns", patterns_group))) {
    file.fail(fmt::format("this is no dictionary, as it lacks /{}/EBSDPatterns; {}", patterns_group,
                          file.has("EMData/EBSDmaster")
                              ? "it is a master pattern, so name it as 'master'"
                              : "'dictionary' takes the output of EMEBSD or 'kikudex dictionary'"));
  }
  const hdf5::Group data = file.group(patterns_group);
  StoredDictionary dictionary;
  dictionary.structure = read_crystal_data(file);
  dictionary.angles = read_euler(data.dataset("EulerAngles"));

  const std::optional<double> rows = emebsd_setting(file, "numsy");
  const std::optional<double> columns = emebsd_setting(file, "numsx");
  const double binning = emebsd_setting(file, "binning").value_or(1);
  dictionary.patterns = dataset_patterns(data.dataset("EBSDPatterns", 2),
                                         header_shape(std::floor(rows.value_or(0) / binning),
                                                      std::floor(columns.value_or(0) / binning)));
  if (dictionary.patterns->count() != dictionary.angles.size()) {
    data.fail(fmt::format("it has {} EBSDPatterns but {} EulerAngles; simulate it again",
                          dictionary.patterns->count(), dictionary.angles.size()));
  }
  // Until version 4.1 of the layout, the bands were stored upside down.
  if (data.number_attribute("HDF_FileVersion").value_or(4.1) < 4.05) {
    dictionary.patterns = flipped(std::move(dictionary.patterns), Flip::vertical);
  }
  dictionary.pc = read_simulated_pc(file, header_shape(rows, columns));
  dictionary.tilt_deg = emebsd_setting(file, "thetac");
  dictionary.sample_tilt_deg = file.number("kikudex/sample_tilt");
  dictionary.azimuthal_deg = file.number("kikudex/azimuthal");
  dictionary.twist_deg = file.number("kikudex/twist");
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
