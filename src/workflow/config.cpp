#include "workflow/config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/cache.hpp"
#include "io/hdf5_patterns.hpp"
#include "io/toml_file.hpp"

namespace kikudex {
namespace {

constexpr size_t most_map_side = 4'000'000'000;

Parameters::Value whole(size_t value) { return static_cast<std::int64_t>(value); }

Shape read_shape(const Parameters& value, size_t least, size_t most) {
  const std::vector<size_t> sizes = value.whole_numbers({"rows", "columns"}, least, most);
  return {sizes[0], sizes[1]};
}

std::string optional_text(Parameters& table, std::string_view key) {
  Parameters* value = table.find(key);
  return value == nullptr ? "" : value->text();
}

std::optional<double> optional_number(Parameters& table, std::string_view key, double low,
                                      double high) {
  const Parameters* value = table.find(key);
  return value == nullptr ? std::nullopt : std::optional(value->number(low, high));
}

ScanConfig read_scan(Parameters& table) {
  table.allow_only({"file", "group", "dataset", "map_shape", "step_um", "region", "flip"});
  ScanConfig scan;
  if (Parameters* file = table.find("file")) scan.location.file = file->path();
  scan.location.group = optional_text(table, "group");
  scan.location.dataset = optional_text(table, "dataset");
  if (!scan.location.group.empty() && !scan.location.dataset.empty()) {
    table.get("group").fail("and scan.dataset both say where the patterns are; keep one of them");
  }
  if (const Parameters* shape = table.find("map_shape")) {
    scan.map_shape = read_shape(*shape, 1, most_map_side);
  }
  if (const Parameters* step = table.find("step_um")) {
    constexpr double least = 1e-6, most = 1e6;
    const std::vector<double> both = step->is_list() ? step->numbers({"y", "x"}, least, most)
                                                     : std::vector{step->number(least, most)};
    scan.step = Micrometres{both.front(), both.back()};
  }
  if (const Parameters* region = table.find("region")) {
    const std::vector<size_t> values =
        region->whole_numbers({"first row", "first column", "rows", "columns"}, 0, most_map_side);
    scan.region = Block{values[0], values[1], {values[2], values[3]}};
  }
  scan.flip = table.get("flip", "none").choice<Flip>({"none", "vertical", "horizontal", "both"});
  return scan;
}

DetectorConfig read_detector(Parameters& table) {
  table.allow_only({"pc", "pc_convention", "pixel_size_um", "sample_tilt", "tilt", "azimuthal",
                    "twist", "mask", "shape"});
  DetectorConfig detector;
  Parameters& convention = table.get("pc_convention", "bruker");
  detector.pc_convention =
      convention.choice<PcConvention>({"bruker", "edax", "oxford", "emsoft4", "emsoft5"});
  if (const Parameters* pc = table.find("pc")) {
    const std::vector<double> values = pc->numbers({"x", "y", "z"}, -1e6, 1e6);
    detector.pc = {values[0], values[1], values[2]};
  } else if (detector.pc_convention != PcConvention::bruker) {
    convention.fail(
        "describes detector.pc, which is not given. A scan file's own PC is converted by its "
        "format, so give detector.pc or leave this out");
  }
  if (detector.pc_convention == PcConvention::emsoft4 ||
      detector.pc_convention == PcConvention::emsoft5) {
    table.require("pixel_size_um", "EMsoft's L means nothing without its delta, so give that here");
  }
  detector.pixel_size_um = optional_number(table, "pixel_size_um", 1e-3, 1e5).value_or(0);
  detector.sample_tilt_deg = optional_number(table, "sample_tilt", -180, 180);
  detector.tilt_deg = optional_number(table, "tilt", -180, 180);
  detector.azimuthal_deg = optional_number(table, "azimuthal", -360, 360);
  detector.twist_deg = optional_number(table, "twist", -360, 360);
  detector.mask = table.get("mask", "none").choice<MaskKind>({"none", "circle"});
  if (const Parameters* shape = table.find("shape")) {
    detector.shape = read_shape(*shape, 2, most_pattern_side);
  }
  return detector;
}

PhaseConfig read_phase(Parameters& table) {
  table.allow_only({"name", "master", "dictionary", "energy_kev"});
  PhaseConfig phase;
  phase.has_master = table.find("dictionary") == nullptr;
  if (!phase.has_master && table.find("master") != nullptr) {
    table.fail("has both a master and a dictionary; keep one of them");
  }
  phase.file =
      table.require(phase.file_key(), "give an EMsoft master pattern, or a 'dictionary' instead")
          .path();
  phase.name = table.get("name", phase.file.stem().string()).text();
  if (phase.name.empty()) table.get("name").fail("is empty; give a name, or leave the key out");
  if (const Parameters* energies = table.find("energy_kev")) {
    if (!phase.has_master) energies->fail("applies to a master only; leave it out");
    const std::vector<double> kev = energies->numbers({"lowest", "highest"}, 0, 1000);
    if (kev[0] > kev[1]) energies->fail("must give the lowest energy first");
    phase.energies = EnergyRange{kev[0], kev[1]};
  }
  return phase;
}

SearchSettings read_search(Parameters& search, Parameters& refine, bool has_masters) {
  search.allow_only({"mode", "keep", "cubochoric_steps", "metric", "neighbours"});
  refine.allow_only({"mode"});
  SearchSettings settings;
  Parameters& mode = search.get("mode", has_masters ? "auto" : "exhaustive");
  settings.mode = mode.choice<SearchMode>({"auto", "fast", "exhaustive"});
  Parameters& refinement = refine.get("mode", has_masters ? "orientation" : "mean");
  settings.refine = refinement.choice<RefineMode>({"none", "mean", "orientation"});
  if (!has_masters && settings.mode != SearchMode::exhaustive) {
    mode.fail("needs a master for every phase; with a stored dictionary, use \"exhaustive\"");
  }
  if (!has_masters && settings.refine == RefineMode::orientation) {
    refinement.fail("needs a master for every phase; with a stored dictionary, use \"mean\"");
  }
  settings.keep = search.get("keep", whole(settings.keep)).whole_number(1, 10000);
  settings.cubochoric_steps =
      search.get("cubochoric_steps", whole(settings.cubochoric_steps)).whole_number(1, 600);
  settings.metric = search.get("metric", "ncc").choice<Metric>({"ncc", "ndp"});
  settings.neighbours = search.get("neighbours", settings.neighbours).flag();
  return settings;
}

ComputeConfig read_compute(Parameters& table) {
  table.allow_only({"backend", "device", "threads", "memory_gib", "cache"});
  ComputeConfig compute;
  compute.backend.kind =
      table.get("backend", "auto").choice<BackendKind>({"auto", "cpu", "opencl"});
  if (Parameters* device = table.find("device")) {
    const auto* number = std::get_if<std::int64_t>(&device->value());
    compute.backend.device = number != nullptr ? std::to_string(*number) : device->text();
  }
  compute.threads = table.get("threads", whole(0)).whole_number(0, 4096);
  compute.memory_gib = optional_number(table, "memory_gib", 0.01, 1e6);
  Parameters* cache = table.find("cache");
  compute.cache = cache == nullptr        ? Cache::usual_folder()
                  : cache->text().empty() ? ""
                                          : cache->path();
  return compute;
}

SyntheticSettings read_simulate(Parameters& table) {
  table.allow_only({"correlation", "grain_points", "seed"});
  const SyntheticSettings usual;
  return {table.get("correlation", usual.correlation).number(0, 1),
          table.get("grain_points", whole(usual.grain_points)).whole_number(1, most_map_side),
          table.get("seed", whole(usual.seed)).whole_number(0, size_t{1} << 53)};
}

}  // namespace

bool Config::all_have_masters() const {
  return std::ranges::all_of(phases, &PhaseConfig::has_master);
}

std::vector<std::filesystem::path> Config::inputs() const {
  std::vector<std::filesystem::path> paths{file, scan.location.file};
  for (const PhaseConfig& phase : phases) paths.push_back(phase.file);
  return paths;
}

Config load_config(const std::filesystem::path& file, std::span<const std::string> assignments) {
  Config config;
  config.file = file;
  Parameters& tree = config.tree = read_toml(file);
  for (const std::string& assignment : assignments) apply_assignment(tree, assignment);
  tree.allow_only({"scan", "detector", "phase", "preprocess", "search", "refine", "compute",
                   "output", "simulate"});

  config.scan = read_scan(tree.get("scan"));
  config.detector = read_detector(tree.get("detector"));
  constexpr std::string_view add_phase = "add [[phase]] with a master = \"FILE.h5\" under it";
  Parameters& phases = tree.require("phase", add_phase);
  for (Parameters& table : phases.tables()) config.phases.push_back(read_phase(table));
  if (config.phases.empty()) phases.fail(fmt::format("is empty; {}", add_phase));
  config.search = read_search(tree.get("search"), tree.get("refine"), config.all_have_masters());
  config.compute = read_compute(tree.get("compute"));
  Parameters& output = tree.get("output");
  output.allow_only({"file"});
  if (Parameters* path = output.find("file")) config.output = path->path();
  if (Parameters* table = tree.find("simulate")) config.simulate = read_simulate(*table);
  return config;
}

}  // namespace kikudex
