#include "config/stage_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <limits>
#include "core/text.hpp"
#include "io/hdf5/file.hpp"
#include "io/images/image_file.hpp"
#include "io/images/tiff_file.hpp"
#include "io/maps/map_file.hpp"
#include "io/scans/scan_file.hpp"
#include "io/toml/file.hpp"
#include "stages/learning/training.hpp"

namespace kikudex {

namespace {

constexpr double network_version = 1;

ArraySource dataset_array(const std::filesystem::path& path, Parameters& name) {
  const hdf5::File file = hdf5::File::open(path);
  if (!file.has_dataset(name.text())) {
    std::vector<std::string> all = file.all_datasets();
    all.resize(std::min<size_t>(all.size(), 8));
    name.fail(fmt::format("is \"{}\", but {} has no such dataset; it has, for example, {}",
                          name.text(), path.string(), fmt::join(all, ", ")));
  }
  const auto dataset = std::make_shared<const hdf5::Dataset>(file.dataset(name.text(), 2));
  const Extents& extents = dataset->extents();
  if (!dataset->holds_numbers() || extents.size() > 4 || size_of(extents) == 0) {
    dataset->fail(fmt::format("it is {} of type {}, but must hold numbers, in at most four axes",
                              extents_text(extents), dataset->type_name()));
  }
  if (extents.size() < 3) {
    ArraySource source = ArraySource::holding({extents, dataset->read_all<float>()});
    source.files = dataset->source_files();
    return source;
  }
  const auto read = [dataset](size_t first, std::span<float> values) {
    Extents counts = dataset->extents(), offsets(counts.size());
    const size_t slice = dataset->size() / counts[0];
    offsets[0] = first / slice, counts[0] = values.size() / slice;
    dataset->read(offsets, counts, values.data());
  };
  return {extents, read, dataset->source_files()};
}

ArraySource scan_array(const ScanLocation& location, Monitor& monitor) {
  ScanFile scan = open_scan(location, monitor);
  const std::shared_ptr<const PatternSource> patterns = std::move(scan.patterns);
  const Shape shape = patterns->shape();
  if (scan.background_removed) scan.static_background.reset();
  return {
      {patterns->count(), shape.rows, shape.columns},
      [=](size_t first, std::span<float> values) { patterns->read(first / shape.size(), values); },
      std::move(scan.linked_files),
      std::move(scan.static_background)};
}

Tensor image_array(const std::filesystem::path& path, bool in_colour) {
  if (!in_colour) {
    const Matrix<float> image = read_image(path);
    return {{image.rows(), image.columns()}, {image.values().begin(), image.values().end()}};
  }
  const Matrix<Colour> image = read_png_colours(path);
  Tensor planes{{1, 4, image.rows(), image.columns()}, {}};
  for (size_t channel = 0; channel < 4; ++channel) {
    for (const Colour& pixel : image.values()) planes.values.push_back(pixel[channel]);
  }
  return planes;
}

/// A row for each point.
Tensor map_array(const OrientationMap& map, Parameters& columns, const Parameters* phase) {
  if (!columns.is_list() || columns.children().empty())
    columns.fail(R"(must be a list of names, such as ["x", "y"])");
  std::vector<std::string_view> names{"phi1", "Phi", "phi2", "x", "y"};
  for (const auto& column : map.columns) names.push_back(column.first);
  const auto wanted = static_cast<std::int32_t>(
      phase != nullptr ? phase->whole_number(0, std::max<size_t>(map.phases.size(), 1) - 1) : 0);
  const std::vector<size_t> points = map.grid.points_in(map.region);
  const size_t width = columns.children().size();
  Tensor table{{map.size(), width}, std::vector<float>(map.size() * width)};
  size_t place = 0;
  for (Parameters& name : columns.children()) {
    const size_t kind = std::ranges::find(names, name.text()) - names.begin();
    if (kind == names.size()) name.fail("is not in the map; " + suggest(name.text(), names));
    if (kind < 3 && phase == nullptr && map.phases.size() > 1) {
      columns.fail("has angles, and the map has several phases; choose one, as in phase = 0");
    }
    const std::vector<float>* further = map.column(name.text());
    for (size_t i = 0; i < map.size(); ++i) {
      float& value = table.values[i * width + place];
      if (kind < 3) {
        const auto [phi1, big_phi, phi2] = map.angles[i];
        value = map.phase[i] == wanted ? std::array{phi1, big_phi, phi2}[kind]
                                       : std::numeric_limits<float>::quiet_NaN();
      } else if (kind < 5) {
        const Micrometres position = map.grid.position(points[i]);
        value = static_cast<float>(kind == 3 ? position.x : position.y);
      } else {
        value = (*further)[i];
      }
    }
    ++place;
  }
  return table;
}

ArraySource array_in(const std::filesystem::path& path, Parameters& place, Monitor& monitor) {
  if (Parameters* name = place.find("dataset")) {
    place.allow_only({"file", "dataset"});
    return dataset_array(path, *name);
  }
  if (Parameters* columns = place.find("columns")) {
    place.allow_only({"file", "group", "columns", "phase"});
    const OrientationMap map = read_map(path, monitor, {place.optional_text("group")});
    return ArraySource::holding(map_array(map, *columns, place.find("phase")));
  }
  if (place.find("colour") != nullptr ||
      (std::filesystem::is_regular_file(path) && is_image_file(path) &&
       !(is_tiff_file(path) && TiffFile(path).find_pages().offsets.size() > 1))) {
    place.allow_only({"file", "colour"});
    return ArraySource::holding(image_array(path, place.get("colour", false).flag()));
  }
  place.allow_only({"file", "group"});
  try {
    return scan_array({path, place.optional_text("group")}, monitor);
  } catch (const InputError& error) {
    place.fail(
        fmt::format("has no dataset or columns, so its file was read as a scan: {}", error.what()));
  }
}

ArraySource operand_array(Parameters& place) {
  Monitor silent;  // Evolution opens it again for each individual.
  return open_array(place, silent);
}

Parameters network_stages(const std::filesystem::path& path) {
  const hdf5::File file = hdf5::File::open(path);
  if (!file.has_dataset("network"))
    file.fail("this is not a trained network; name a file that `kikudex train` wrote");
  if (file.dataset("network").number_attribute("format_version") != network_version) {
    file.fail("this network is from another version of kikudex; train it again");
  }
  Parameters root = parse_toml(file.text("network"), {path.string(), path.parent_path()});
  Parameters& stages = root.require("stages", "train the network again");
  for (Parameters& table : stages.tables()) {
    for (Parameters& value : table.children()) {
      if (value.is_table()) value.set("file", Parameters(path.string()));
    }
  }
  return stages;
}

}  // namespace

ArraySource open_array(Parameters& place, Monitor& monitor) {
  if (!place.is_table())
    place.fail(R"(must be a table, such as { file = "in.h5", dataset = "/images" })");
  place.allow_only({"file", "dataset", "group", "columns", "phase", "colour"});
  const std::filesystem::path path = place.require("file", "name the file to read").path();
  ArraySource source = array_in(path, place, monitor);
  source.files.push_back(path);
  return source;
}

StageFiles stage_files() { return {operand_array, network_stages}; }

void write_network(const Network& network, hdf5::File& file) {
  Parameters root;
  Parameters& stages = root.set("stages", Parameters(Parameters::List{}));
  for (const Parameters& table : network.stages) stages.append(table);
  const auto store = [&](Parameters& table, const std::string& key, const Tensor& tensor) {
    const std::string name = fmt::format("/stages/{}/{}", table.key(), key);
    file.add(name, tensor.values, tensor.shape);
    table.set(key, Parameters()).get("dataset", name);
  };
  for (const Weight& weight : network.weights) {
    store(stages.get(std::to_string(weight.stage)), weight.key, weight.tensor);
  }
  for (Parameters& table : stages.children()) {
    table.children().remove_if([](const Parameters& value) { return value.key() == "learn"; });
    for (Parameters& value : table.children()) {
      if (!value.is_table() || value.find("file") == nullptr) continue;
      store(table, std::string(value.key()), operand_array(value).read_all());
    }
  }
  file.add_text("network", to_toml(root))
      .set_attribute("format_version", std::vector{network_version});
}

}  // namespace kikudex
