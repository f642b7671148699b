#include <fmt/format.h>
#include <tuple>
#include "io/exports/map_writers.hpp"
#include "io/hdf5/euler_datasets.hpp"
#include "io/maps/map_datasets.hpp"
#include "io/maps/vendor_phases.hpp"

namespace kikudex {

namespace {

void write_dot_product_header(hdf5::Group header, const ExportedMap& exported,
                              const VendorSymmetry& symmetry) {
  const Grid& grid = exported.map.grid;
  header.add_number("nRows", static_cast<std::int32_t>(grid.shape().rows));
  header.add_number("nColumns", static_cast<std::int32_t>(grid.shape().columns));
  header.add_number("Step X", static_cast<float>(grid.step().x));
  header.add_number("Step Y", static_cast<float>(grid.step().y));
  header.add_text("Grid Type", "SqrGrid");
  header.add_text("Notes", "Indexed by kikudex, in EDAX's frames; " + exported.frames_in_words());
  header.add_number<std::int32_t>("Coordinate System/ID", edax_setting(exported.map_axes()));
  if (const std::optional<double> degrees = exported.map.geometry.sample_tilt_deg)
    header.add_number("Sample Tilt", static_cast<float>(*degrees));
  const PhaseInfo& phase = exported.map.phases.front();
  hdf5::Group group = header.add_group("Phase/1");
  group.add_text("MaterialName", plain_name(phase.name));
  group.add_text("Point Group", fmt::format("[{}]", point_group_name(symmetry)));
  group.add_number<std::int32_t>("Symmetry", std::stoi(std::string(edax_code(symmetry))));
  constexpr std::array lengths{"a", "b", "c"}, angles{"alpha", "beta", "gamma"};
  for (size_t i = 0; i < 3; ++i) {
    const std::string prefix = "Lattice Constant ";
    group.add_number(prefix + lengths.at(i), phase.structure.lengths_angstrom.at(i));
    group.add_number(prefix + angles.at(i), phase.structure.angles_deg.at(i));
  }
}

/// Writes the lists of matches, and returns the row of each point's best one. The format has no way
/// to say "none", so an empty place repeats the one before with a product of 0, and a point
/// without any match has its own angles added to the dictionary.
std::vector<size_t> write_top_matches(hdf5::Group& data, const hdf5::File& result,
                                      const ExportedMap& exported,
                                      std::vector<PackedEuler>& dictionary, size_t keep) {
  const size_t count = exported.rows.size();
  const size_t entries = dictionary.size();
  hdf5::Dataset indices = data.add_dataset<std::int32_t>("TopMatchIndices", {count, keep});
  hdf5::Dataset products = data.add_dataset<float>("TopDotProductList", {count, keep});
  std::vector<size_t> best(count);
  const size_t block = divide_up(1'000'000, keep);
  for (size_t first = 0; first < count; first += block) {
    const auto rows = std::span(exported.rows).subspan(first, std::min(block, count - first));
    Matrix<std::int32_t> index = read_rows<std::int32_t>(result.dataset("matches/index"), rows);
    Matrix<float> score = read_rows<float>(result.dataset("matches/score"), rows);
    if (score.shape() != index.shape())
      result.fail("its matches are damaged; index the scan again");
    for (size_t i = 0; i < rows.size(); ++i) {
      for (size_t k = 0; k < keep; ++k) {
        if (index(i, k) >= 0 && static_cast<size_t>(index(i, k)) < entries) {
          ++index(i, k);
          continue;
        }
        if (k == 0) dictionary.push_back(exported.map.angles[first + i]);
        index(i, k) = k == 0 ? static_cast<std::int32_t>(dictionary.size()) : index(i, k - 1);
        score(i, k) = 0;
      }
      best[first + i] = static_cast<size_t>(index(i, 0)) - 1;
    }
    indices.write<std::int32_t>(first, index.values());
    products.write<float>(first, score.values());
  }
  return best;
}

void add_angle_table(hdf5::Group& data, const std::string& name,
                     std::span<const PackedEuler> angles, const SampleRotation& rotation,
                     double unit) {
  std::vector<float> values;
  values.reserve(3 * angles.size());
  for (const PackedEuler& given : angles) {
    const PackedEuler rotated =
        rotation.degrees == 0 ? given : pack(rotation.applied_to(unpack(given)));
    for (const double angle : {rotated.phi1, rotated.big_phi, rotated.phi2}) {
      values.push_back(static_cast<float>(angle * unit));
    }
  }
  data.add(name, values, {angles.size(), 3});
}

void write_point_lists(hdf5::Group& data, const ExportedMap& exported) {
  const OrientationMap& map = exported.map;
  const hdf5::Extents list{map.size()}, image{map.grid.shape().rows, map.grid.shape().columns};
  std::vector<float> values(map.size());
  for (const auto& [theirs, ours, extents] : {std::tuple{"RefinedDotProducts", "score", list},
                                              {"IQ", "image_quality", list},
                                              {"OSM", "osm", image},
                                              {"KAM", "kam_deg", image},
                                              {"AvDotProductMap", "adp", image}}) {
    const std::vector<float>* column = map.column(ours);
    if (column == nullptr) continue;
    for (size_t point = 0; point < map.size(); ++point)
      values[point] = exported.value(column, point);
    data.add(theirs, values, extents);
  }
  for (const auto& [name, axis] :
       {std::pair{"X Position", &Micrometres::x}, {"Y Position", &Micrometres::y}}) {
    for (size_t point = 0; point < map.size(); ++point) {
      values[point] = static_cast<float>(map.grid.position(point).*axis);
    }
    data.add(name, values);
  }
  data.add("Phase", map.phase);
}

}  // namespace

void write_dot_products(hdf5::File& file, const hdf5::File& result, const ExportedMap& exported,
                        const RunOrigin& origin, Monitor& monitor) {
  const OrientationMap& map = exported.map;
  const hdf5::Extents matches = result.dataset("matches/index").extents();
  if (matches.size() != 2 || matches[1] == 0) {
    result.fail("its matches are damaged; index the scan again");
  }
  const auto whole = [](size_t count) { return static_cast<std::int32_t>(count); };
  const VendorSymmetry symmetry =
      writable_symmetry(map.phases.front(), SymmetryCodes::edax, monitor);
  file.add_text("Manufacturer", "EMEBSDDictionaryIndexing.f90");  // Readers go by this.
  file.add_text("Version", "kikudex");
  write_emsoft_settings(file, map, origin, matches[1]);
  write_dot_product_header(file.add_group("Scan 1/EBSD/Header"), exported, symmetry);

  hdf5::Group data = file.add_group("Scan 1/EBSD/Data");
  std::vector<PackedEuler> dictionary = read_euler(result.dataset("dictionary/euler"));
  std::vector<PackedEuler> best;
  for (const size_t row : write_top_matches(data, result, exported, dictionary, matches[1])) {
    best.push_back(dictionary[row]);
  }
  monitor.throw_if_stopped();
  add_angle_table(data, "DictionaryEulerAngles", dictionary, exported.rotation, to_degrees(1));
  add_angle_table(data, "EulerAngles", best, exported.rotation, 1);
  add_angle_table(data, "RefinedEulerAngles", map.angles, exported.rotation, 1);
  for (size_t axis = 0; const char* name : {"Phi1", "Phi", "Phi2"}) {
    data.add(name, read_column<float>(data.dataset("EulerAngles"), map.size(), axis++));
  }
  data.add("CI", read_column<float>(data.dataset("TopDotProductList"), map.size()));
  write_point_lists(data, exported);
  data.add_number("FZcnt", whole(dictionary.size()));
  data.add_number("NumExptPatterns", whole(map.size()));
  data.add_number<std::int32_t>("PointGroupNumber", emsoft_point_group(symmetry.laue_class));
  file.flush();
}

}  // namespace kikudex
