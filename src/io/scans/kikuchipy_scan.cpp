#include "io/scans/kikuchipy_scan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "io/hdf5_patterns.hpp"
#include "io/pattern_centres.hpp"

namespace kikudex {
namespace {

std::string choose_scan(const hdf5::File& file, std::string_view wanted, Monitor& monitor) {
  std::vector<std::string> scans = file.members();
  std::erase_if(scans, [&](const std::string& name) { return !file.has(name + "/EBSD/Header"); });
  if (scans.empty()) file.fail("it holds no scan (a group with EBSD/Header); export it again");
  // "Scan 2" before "Scan 10".
  std::ranges::sort(scans, {},
                    [](const std::string& name) { return std::pair(name.size(), name); });
  if (wanted.starts_with('/')) wanted.remove_prefix(1);
  if (wanted.empty()) {
    if (scans.size() > 1) {
      monitor.note(fmt::format("{} holds {} scans; taking \"{}\" (scan.group chooses)",
                               file.label(), scans.size(), scans.front()));
    }
    return scans.front();
  }
  if (std::ranges::find(scans, wanted) == scans.end()) {
    file.fail(fmt::format("there is no scan \"{}\"; set scan.group to \"{}\"", wanted,
                          fmt::join(scans, "\" or \"")));
  }
  return std::string(wanted);
}

/// Over the points that have a real one. Each coordinate is one value, or one for every point.
std::optional<PatternCentre> read_mean_pc(const hdf5::Group& header) {
  std::array<std::vector<double>, 3> values;
  size_t count = 0;
  for (size_t axis = 0; axis < 3; ++axis) {
    const std::string name = std::string("pc") + "xyz"[axis];
    if (header.has(name)) values[axis] = header.dataset(name).read_all<double>();
    if (values[axis].empty()) return std::nullopt;
    count = std::max(count, values[axis].size());
  }
  PatternCentre sum{0, 0, 0};
  double used = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto at = [&](size_t axis) { return values[axis][i % values[axis].size()]; };
    const PatternCentre pc{at(0), at(1), at(2)};
    if (!is_plausible(pc) || (pc.x == 0.5 && pc.y == 0.5 && pc.z == 0.5)) continue;
    sum = {sum.x + pc.x, sum.y + pc.y, sum.z + pc.z};
    ++used;
  }
  if (used == 0) return std::nullopt;
  return PatternCentre{sum.x / used, sum.y / used, sum.z / used};
}

std::optional<double> read_sample_tilt(const hdf5::Group& header) {
  const std::optional<double> tilt = header.number("sample_tilt");
  // Some EDAX files give -70 for 70. From -45 to 0 is a placeholder, or transmission, for which
  // programs count the tilt in different ways.
  if (!tilt || (*tilt >= -45 && *tilt <= 0)) return std::nullopt;
  return std::abs(*tilt);
}

std::optional<Micrometres> read_step(const hdf5::Group& header, std::optional<Shape> map) {
  double y = header.number("step_y").value_or(0);
  double x = header.number("step_x").value_or(0);
  // A line has no step across it.
  if (map && map->rows == 1 && y <= 0) y = x;
  if (map && map->columns == 1 && x <= 0) x = y;
  return y > 0 && x > 0 ? std::optional(Micrometres{y, x}) : std::nullopt;
}

std::optional<Matrix<float>> read_background(const hdf5::Group& header, Shape shape,
                                             Monitor& monitor) {
  if (!header.has("static_background")) return std::nullopt;
  const hdf5::Dataset dataset = header.dataset("static_background");
  if (dataset.size() <= 1) return std::nullopt;  // -1 stands for none.
  Matrix<float> background(shape);
  const bool fits = dataset.extents() == hdf5::Extents{shape.rows, shape.columns};
  if (fits) dataset.read({0, 0}, dataset.extents(), background.values().data());
  if (fits && std::ranges::all_of(background.values(), [](float v) { return std::isfinite(v); })) {
    return background;
  }
  monitor.warn(
      fmt::format("{} is not a finite image of {} pixels like the patterns, and is not used",
                  dataset.label(), to_string(shape)));
  return std::nullopt;
}

hdf5::Dataset write_scan_header(hdf5::File& file, const Grid& grid, const Detector& detector,
                                const Matrix<float>& static_background) {
  file.add_text("manufacturer", "kikuchipy");
  file.add_text("version", "0.8.0");  // Of the layout; its reader goes by this.
  hdf5::Group header = file.add_group("Scan 1/EBSD/Header");
  const auto [rows, columns] = detector.shape;
  for (const auto& [name, size] : {std::pair{"n_rows", grid.shape().rows},
                                   {"n_columns", grid.shape().columns},
                                   {"pattern_height", rows},
                                   {"pattern_width", columns},
                                   {"binning", 1}}) {
    header.add_number(name, static_cast<std::int64_t>(size));
  }
  for (const auto& [name, value] : {std::pair{"step_y", grid.step().y},
                                    {"step_x", grid.step().x},
                                    {"pcx", detector.pc.x},
                                    {"pcy", detector.pc.y},
                                    {"pcz", detector.pc.z},
                                    {"sample_tilt", detector.angles.sample_tilt_deg},
                                    {"elevation_angle", detector.angles.tilt_deg},
                                    {"azimuth_angle", detector.angles.azimuthal_deg},
                                    {"twist_angle", detector.angles.twist_deg},
                                    {"detector_pixel_size", 1.0}}) {
    header.add_number(name, value);
  }
  header.add_dataset<std::uint8_t>("static_background", {rows, columns})
      .write(0, static_background.values());
  hdf5::Group microscope = file.add_group("Scan 1/SEM/Header");
  for (const char* unknown : {"beam_energy", "magnification", "working_distance"}) {
    microscope.add_number(unknown, 0.0);
  }
  return file.add_dataset<std::uint8_t>("Scan 1/EBSD/Data/patterns", {grid.size(), rows, columns});
}

}  // namespace

bool is_kikuchipy(const hdf5::File& file) {
  return std::ranges::any_of(file.members(), [&](const std::string& name) {
    return lower_case(trim_blanks(name)) == "manufacturer" &&
           lower_case(file.text(name)) == "kikuchipy";
  });
}

ScanFile read_kikuchipy(const hdf5::File& file, const std::string& group, Monitor& monitor) {
  ScanFile scan;
  scan.group = choose_scan(file, group, monitor);
  const hdf5::Group ebsd = file.group(scan.group + "/EBSD");
  const hdf5::Group header = ebsd.group("Header");
  scan.linked_files = ebsd.dataset("Data/patterns").source_files();
  scan.patterns = dataset_patterns(
      ebsd.dataset("Data/patterns", 2),
      header_shape(header.number("pattern_height"), header.number("pattern_width")));
  scan.map_shape = header_shape(header.number("n_rows"), header.number("n_columns"));
  scan.step = read_step(header, scan.map_shape);
  scan.static_background = read_background(header, scan.patterns->shape(), monitor);
  scan.pc = read_mean_pc(header);
  scan.sample_tilt_deg = read_sample_tilt(header);
  scan.tilt_deg = header.number("elevation_angle");
  scan.azimuthal_deg = header.number("azimuth_angle");
  scan.twist_deg = header.number("twist_angle");
  return scan;
}

KikuchipyWriter::KikuchipyWriter(hdf5::File& file, const Grid& grid, const Detector& detector,
                                 const Matrix<float>& static_background,
                                 std::span<const PhaseInfo> phases)
    : patterns_(write_scan_header(file, grid, detector, static_background)),
      map_(file.add_group("Scan 1/EBSD/CrystalMap"), grid, grid.size(), phases) {}

void KikuchipyWriter::write(size_t first, std::span<const float> pixels,
                            std::span<const PointResult> truth) {
  patterns_.write(first, pixels);
  std::vector<size_t> points(truth.size());
  std::iota(points.begin(), points.end(), first);
  map_.write(first, points, truth);
}

}  // namespace kikudex
