#include <fmt/format.h>
#include <fmt/ranges.h>
#include <iterator>
#include <utility>
#include "core/quantile.hpp"
#include "core/text.hpp"
#include "io/exports/map_writers.hpp"
#include "io/maps/vendor_phases.hpp"
#include "io/vendors/pattern_centres.hpp"
#include "scan/columns.hpp"

namespace kikudex {

namespace {

/// Gathers text, and adds it to a file a piece at a time.
class TextOutput {
 public:
  TextOutput(OutputFile& file, Monitor& monitor) : file_(file), monitor_(monitor) {}

  template <class... Values>
  void print(fmt::format_string<Values...> form, Values&&... values) {
    fmt::format_to(std::back_inserter(text_), form, std::forward<Values>(values)...);
    if (text_.size() > 1'000'000) flush();
  }

  void flush() {
    monitor_.throw_if_stopped();
    file_.append({text_.data(), text_.size()});
    text_.clear();
  }

 private:
  OutputFile& file_;
  Monitor& monitor_;
  fmt::memory_buffer text_;
};

/// Text that no reader takes for a keyword, and no spreadsheet for a formula.
std::string header_text(std::string_view text) {
  std::string name = plain_name(text);
  std::ranges::replace(name, '#', '_');
  for (const std::string_view word : {"EMsoft", "ACOM", "Phases", "Column names"}) {
    for (size_t at = name.find(word); at != std::string::npos; at = name.find(word)) {
      name.replace(at, word.size(), lower_case(word));
    }
  }
  return name.find_first_of("=+-@\"") == 0 ? "_" + name : name;
}

/// Enough for readers that count the points from the first step.
int position_decimals(const Grid& grid) {
  const double step = std::min(grid.step().x, grid.step().y);
  return std::clamp(6 - static_cast<int>(std::floor(std::log10(step))), 4, 14);
}

/// Zeros, which are the usual placeholder, if it is unknown.
std::array<double, 3> edax_pc(const MapGeometry& geometry) {
  if (!geometry.pc || !geometry.pattern_shape) return {};
  const Shape shape = *geometry.pattern_shape;
  return to_edax(to_bruker(*geometry.pc, geometry.pc_convention, shape, geometry.pixel_size_um),
                 shape);
}

void print_ang_phase(TextOutput& out, size_t number, const PhaseInfo& phase, Monitor& monitor) {
  const std::string name = header_text(phase.name);
  // orix names a phase by the last word of its formula, and after one blank wants it in ASCII.
  std::string formula = name;
  std::ranges::replace(formula, ' ', '_');
  out.print("# Phase {}\n# MaterialName  {}\n# Formula  {}\n# Info indexed by kikudex\n", number,
            name, formula);
  out.print("# Symmetry {}\n# LatticeConstants {:.5f} {:.4f}\n# NumberFamilies 0\n#\n",
            edax_code(writable_symmetry(phase, SymmetryCodes::edax, monitor)),
            fmt::join(phase.structure.lengths_angstrom, " "),
            fmt::join(phase.structure.angles_deg, " "));
}

void print_ang_header(TextOutput& out, const ExportedMap& exported, Monitor& monitor) {
  const OrientationMap& map = exported.map;
  const auto [x, y, z] = edax_pc(map.geometry);
  out.print("# TEM_PIXperUM 1.000000\n# x-star {:.6f}\n# y-star {:.6f}\n# z-star {:.6f}\n", x, y,
            z);
  out.print("# WorkingDistance 0.000000\n");
  for (const auto& [key, degrees] : {std::pair{"SampleTiltAngle", map.geometry.sample_tilt_deg},
                                     {"CameraElevationAngle", map.geometry.tilt_deg},
                                     {"CameraAzimuthalAngle", map.geometry.azimuthal_deg}}) {
    if (degrees) out.print("# {} {:.6f}\n", key, *degrees);
  }
  // EDAX has no such line.
  if (const double twist = map.geometry.twist_deg.value_or(0); twist != 0)
    out.print("# CameraTwistAngle {:.6f}\n", twist);
  out.print("#\n");
  // OIM lists the phases from the last to the first. If no point had the last one, MTEX would count
  // them from 0, and give every point the next phase. So phases after the last found are left out.
  for (size_t number = std::max(std::ranges::max(map.phase), 0) + 1; number > 0; --number) {
    print_ang_phase(out, number, map.phases[number - 1], monitor);
  }
  const Grid& grid = map.grid;
  out.print("# GRID: {0}\n# XSTEP: {1:.{3}f}\n# YSTEP: {2:.{3}f}\n",
            grid.lattice() == Lattice::square ? "SqrGrid" : "HexGrid", grid.step().x, grid.step().y,
            position_decimals(grid));
  out.print("# NCOLS_ODD: {}\n# NCOLS_EVEN: {}\n# NROWS: {}\n#\n", grid.row_length(0),
            grid.row_length(1), grid.shape().rows);
  out.print("# OPERATOR:\n#\n# SAMPLEID:\n#\n# SCANID:\n#\n");
  out.print("# Frames: EDAX's, with crystal x along a and z along c*; {}\n#\n",
            exported.frames_in_words());
  for (const std::string& warning : exported.warnings)
    out.print("# Warning: {}\n#\n", header_text(warning));
  for (const PhaseInfo& phase : map.phases) {
    if (Symmetry::of(phase.structure).laue_class() != LaueClass::monoclinic) continue;
    out.print(
        "# For MTEX, use the .ctf export: it takes another frame for monoclinic crystals\n#\n");
    monitor.note(fmt::format(
        "{} is monoclinic, so MTEX needs the .ctf export. It reads an .ang file with crystal x "
        "along a*, which rotates such a crystal by the difference of its oblique angle from 90 "
        "degrees",
        phase.name));
    break;
  }
}

void print_ctf_header(TextOutput& out, const ExportedMap& exported, Monitor& monitor) {
  const OrientationMap& map = exported.map;
  const Grid& grid = map.grid;
  out.print(
      "Channel Text File\r\nPrj\tIndexed by kikudex; {}; then phi1 less 90 deg, and crystal x "
      "along a* and z along c\r\nAuthor\tkikudex",
      exported.frames_in_words());
  // Readers count the header's lines, so warnings must share an existing line.
  for (const std::string& warning : exported.warnings)
    out.print(". Warning: {}", header_text(warning));
  out.print("\r\nJobMode\tGrid\r\n");
  out.print("XCells\t{0}\r\nYCells\t{1}\r\nXStep\t{2:.{4}f}\r\nYStep\t{3:.{4}f}\r\n",
            grid.shape().columns, grid.shape().rows, grid.step().x, grid.step().y,
            position_decimals(grid));
  out.print(
      "AcqE1\t0\r\nAcqE2\t0\r\nAcqE3\t0\r\nEuler angles refer to Sample Coordinate system "
      "(CS0)!\tMag\t0\tCoverage\t100\tDevice\t0\tKV\t{:g}\tTiltAngle\t{:g}\tTiltAxis\t0\r\n",
      map.geometry.kv.value_or(0), map.geometry.sample_tilt_deg.value_or(0));
  out.print("Phases\t{}\r\n", map.phases.size());
  for (const PhaseInfo& phase : map.phases) {
    const VendorSymmetry symmetry = writable_symmetry(phase, SymmetryCodes::oxford, monitor);
    if (symmetry.laue_class == LaueClass::cubic_low) {
      monitor.note(
          fmt::format("orix cannot load a .ctf file with {}, as it is of Laue class m-3; "
                      "give it an .ang file",
                      phase.name));
    }
    out.print("{:.5f}\t{:.4f}\t{}\t{}\t{}\r\n", fmt::join(phase.structure.lengths_angstrom, ";"),
              fmt::join(phase.structure.angles_deg, ";"), header_text(phase.name),
              static_cast<int>(symmetry.laue_class) + 1, symmetry.space_group);
  }
  out.print("Phase\tX\tY\tBands\tError\tEuler1\tEuler2\tEuler3\tMAD\tBC\tBS\r\n");
}

/// A dataset of /crystal_map/data, while a block of points is being written.
struct CsvColumn {
  std::string name;
  hdf5::Dataset dataset;
  bool single = false;  ///< Of single precision, which takes fewer digits.
  Matrix<double> values{};
};

constexpr std::array<std::string_view, 6> first_csv_columns{"id", "x", "y", "phi1", "Phi", "phi2"};

std::vector<CsvColumn> csv_columns(const hdf5::Group& data) {
  std::vector<std::string> names(first_csv_columns.begin(), first_csv_columns.end());
  for (const std::string& name : data.members()) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  std::vector<CsvColumn> columns;
  for (const std::string& name : names) {
    hdf5::Dataset dataset = data.dataset(name);
    const bool single = dataset.holds_numbers() && dataset.type_name() == "float32";
    columns.push_back({name, std::move(dataset), single});
  }
  return columns;
}

/// Fills row i of the first columns with the point's position and its rotated angles.
void update_csv_row(std::vector<CsvColumn>& columns, size_t i, const ExportedMap& exported,
                    size_t point, size_t on_grid) {
  const auto at = [&](size_t column) -> double& { return columns[column].values(i, 0); };
  const Micrometres place = exported.map.grid.position(on_grid);
  at(0) = static_cast<double>(point);
  at(1) = place.x;
  at(2) = place.y;
  const auto status = static_cast<Status>(exported.value(exported.map.column("status"), point));
  if (exported.rotation.degrees == 0 || !has_angles(status)) return;
  const EulerRadians rotated =
      to_euler(exported.rotation.applied_to(from_euler({at(3), at(4), at(5)})));
  at(3) = rotated.phi1;
  at(4) = rotated.big_phi;
  at(5) = rotated.phi2;
}

}  // namespace

std::string ExportedMap::frames_in_words() const {
  const std::string axes = fmt::format("on the map, sample {}", name_of(map_axes()));
  if (rotation.degrees == 0) return axes + "; no sample rotation";
  return fmt::format("{} before a sample rotation of {:g} deg about ({:g})", axes, rotation.degrees,
                     fmt::join(rotation.axis, " "));
}

void write_ang(OutputFile& file, const ExportedMap& exported, Monitor& monitor) {
  TextOutput out(file, monitor);
  print_ang_header(out, exported, monitor);
  const OrientationMap& map = exported.map;
  const int decimals = position_decimals(map.grid);
  const auto* quality = exported.contrast();
  const auto* score = map.column("score");
  const auto* precision = map.column("precision_deg");
  for (size_t point = 0; point < map.size(); ++point) {
    const bool indexed = map.phase[point] >= 0;
    const EulerRadians angles = indexed ? to_euler(exported.orientation(point))
                                        : EulerRadians{4 * M_PI, 4 * M_PI, 4 * M_PI};
    const Micrometres place = map.grid.position(point);
    // Readers take any negative confidence for a point that is not indexed.
    out.print("{:9.6f} {:9.6f} {:9.6f} {:.{}f} {:.{}f} {:.6f} {:.5f} {} 0 {:.4f}\n", angles.phi1,
              angles.big_phi, angles.phi2, place.x, decimals, place.y, decimals,
              exported.value(quality, point),
              indexed ? std::max(0.0F, exported.value(score, point)) : -1, map.phase[point] + 1,
              indexed ? exported.value(precision, point) : 180);
  }
  out.flush();
}

void write_ctf(OutputFile& file, const ExportedMap& exported, Monitor& monitor) {
  TextOutput out(file, monitor);
  print_ctf_header(out, exported, monitor);
  const OrientationMap& map = exported.map;
  std::vector<OxfordFrames> frames;
  frames.reserve(map.phases.size());
  for (const PhaseInfo& phase : map.phases) frames.emplace_back(phase.structure);
  const int decimals = position_decimals(map.grid);
  const auto* quality = exported.contrast();
  const auto* score = map.column("score");
  const auto* precision = map.column("precision_deg");
  const auto* significance = map.column("significance");
  // BC is a byte, so all but the highest values are spread over most of its range.
  const float highest = quality != nullptr ? quantile(*quality, 0.995) : 0;
  const float to_byte = highest > 0 ? 240 / highest : 0;
  const auto byte = [](float value) { return std::lround(std::clamp(value, 0.0F, 255.0F)); };
  for (size_t point = 0; point < map.size(); ++point) {
    const std::int32_t phase = map.phase[point];
    const bool indexed = phase >= 0;
    const EulerRadians angles =
        indexed ? to_euler(frames[phase].to_theirs(exported.orientation(point))) : EulerRadians{};
    const Micrometres place = map.grid.position(point);
    out.print("{}\t{:.{}f}\t{:.{}f}\t{}\t{}\t{:.4f}\t{:.4f}\t{:.4f}\t{:.4f}\t{}\t{}\r\n", phase + 1,
              place.x, decimals, place.y, decimals,
              indexed ? byte(exported.value(significance, point)) : 0, indexed ? 0 : 3,
              to_degrees(angles.phi1), to_degrees(angles.big_phi), to_degrees(angles.phi2),
              indexed ? exported.value(precision, point) : 0,
              byte(to_byte * exported.value(quality, point)),
              byte(255 * exported.value(score, point)));
  }
  out.flush();
}

void write_csv(OutputFile& file, const hdf5::File& result, const ExportedMap& exported,
               Monitor& monitor) {
  TextOutput out(file, monitor);
  std::vector<CsvColumn> columns = csv_columns(result.group("crystal_map/data"));
  const auto end_of = [&](const CsvColumn& column) {
    return &column == &columns.back() ? '\n' : ',';
  };
  for (const CsvColumn& column : columns) out.print("{}{}", column.name, end_of(column));
  const std::vector<size_t> points = exported.map.grid.points_in(exported.map.region);
  constexpr size_t block = 65536;
  for (size_t first = 0; first < points.size(); first += block) {
    const auto rows =
        std::span(exported.rows).subspan(first, std::min(block, points.size() - first));
    for (CsvColumn& column : columns) {
      column.values = column.name == "is_in_data" ? Matrix<double>({rows.size(), 1}, 1)
                                                  : read_rows<double>(column.dataset, rows);
      if (column.name != "grain_id" || exported.grain_ids.empty()) continue;
      for (size_t i = 0; i < rows.size(); ++i) column.values(i, 0) = exported.grain_ids[rows[i]];
    }
    for (size_t i = 0; i < rows.size(); ++i) {
      update_csv_row(columns, i, exported, first + i, points[first + i]);
      for (const CsvColumn& column : columns) {
        const double value = column.values(i, 0);
        if (std::isnan(value)) {
          out.print("nan{}", end_of(column));
        } else if (column.single) {
          out.print("{}{}", static_cast<float>(value), end_of(column));
        } else {
          out.print("{}{}", value, end_of(column));
        }
      }
    }
  }
  out.flush();
}

size_t write_grain_table(OutputFile& file, const ExportedMap& exported,
                         std::span<const MeasuredGrain> grains, Monitor& monitor) {
  TextOutput out(file, monitor);
  out.print(
      "grain_id,phase_id,points,area_um2,diameter_um,aspect_ratio,phi1,Phi,phi2,spread_deg,on_"
      "edge\n");
  size_t count = 0;
  for (size_t id = 0; id < grains.size(); ++id) {
    const MeasuredGrain& grain = grains[id];
    if (grain.points == 0) continue;
    const PackedEuler mean = exported.rotation.degrees == 0
                                 ? grain.mean
                                 : pack(exported.rotation.applied_to(unpack(grain.mean)));
    out.print("{},{},{},{:.9g},{:.7g},{:.5g},{},{},{},{:.4f},{:d}\n", id, grain.phase, grain.points,
              grain.area_um2, grain.diameter_um(), grain.aspect_ratio, mean.phi1, mean.big_phi,
              mean.phi2, grain.spread_deg, grain.on_edge);
    ++count;
  }
  out.flush();
  return count;
}

}  // namespace kikudex
