#include "config/config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <utility>
#include "config/scan_name.hpp"
#include "core/text.hpp"
#include "crystal/built_in.hpp"
#include "io/store/cache.hpp"
#include "io/toml/file.hpp"

namespace kikudex {
namespace {

Parameters::Value whole(size_t value) { return static_cast<std::int64_t>(value); }

PhaseSource phase_source(Parameters& table) {
  std::vector<std::string_view> given;
  std::ranges::copy_if(PhaseConfig::source_keys, std::back_inserter(given),
                       [&](std::string_view key) { return table.find(key) != nullptr; });
  if (given.size() > 1)
    table.fail(fmt::format("has both a {} and a {}; keep one of them", given[0], given[1]));
  if (given.empty()) {
    table.require("master",
                  "give a master pattern, or instead a 'crystal' (a CIF, or a name such as "
                  "\"nickel\") or a 'dictionary'");
  }
  return static_cast<PhaseSource>(std::ranges::find(PhaseConfig::source_keys, given[0]) -
                                  PhaseConfig::source_keys.begin());
}

PhaseConfig read_phase(Parameters& table, const HeldPhase& held) {
  table.allow_only({"name", "master", "crystal", "dictionary", "energy_kev", "ring_shift",
                    "min_spacing", "orientations", "pseudo_symmetry"});
  PhaseConfig phase;
  phase.source = phase_source(table);
  Parameters& file = table.get(phase.file_key());
  phase.held = held;
  if (held.any()) {
    phase.file = file.text();
  } else if (phase.source == PhaseSource::crystal && is_built_in_name(file.text())) {
    const BuiltInCrystal* known = find_built_in(file.text());
    if (known == nullptr) file.fail("is wrong: " + unknown_crystal(file.text()));
    phase.file = known->name;
  } else {
    phase.file = file.path();
  }
  phase.name = table.get("name", phase.file.stem().string()).text();
  if (phase.name.empty()) table.get("name").fail("is empty; give a name, or leave the key out");
  if (const Parameters* energies = table.find("energy_kev")) {
    if (!phase.has_master()) energies->fail("applies to a master only; leave it out");
    if (held.master)
      energies->fail("does not apply, because this master has only one energy; leave it out");
    const std::vector<double> kev = energies->numbers({"lowest", "highest"}, 0, 1000);
    if (kev[0] > kev[1]) energies->fail("must give the lowest energy first");
    phase.energies = EnergyRange{kev[0], kev[1]};
  }
  if (const Parameters* shift = table.find("ring_shift")) {
    if (phase.source != PhaseSource::master)
      shift->fail("applies to an .sht master only; leave it out");
    phase.ring_shift = shift->flag();
  }
  if (phase.source == PhaseSource::crystal) {
    phase.min_spacing_angstrom =
        table.get("min_spacing", phase.min_spacing_angstrom)
            .number(MasterSettings::least_spacing, MasterSettings::most_spacing);
  } else if (const Parameters* spacing = table.find("min_spacing")) {
    spacing->fail("applies to a crystal only; leave it out");
  }
  for (const std::string_view key : {"orientations", "pseudo_symmetry"}) {
    if (table.find(key) != nullptr && !phase.has_master())
      table.get(key).fail("does not apply to a stored dictionary; leave it out");
  }
  if (Parameters* list = table.find("orientations")) phase.orientations = list->path();
  if (const Parameters* rotations = table.find("pseudo_symmetry")) {
    if (!rotations->is_list() || rotations->children().size() > 24)
      rotations->fail(
          "must be a list of at most 24 rotations, each an axis and an angle in degrees, as in "
          "[[1, 0, 0, 90]]");
    for (const Parameters& item : rotations->children()) {
      const auto [axis, degrees] = read_sample_rotation(item);
      phase.pseudo_symmetry.push_back({from_axis_angle(axis, to_radians(degrees))});
    }
  }
  return phase;
}

SearchSettings read_search(Parameters& search, Parameters& refine, const Config& config) {
  const bool has_masters = config.all_have_masters();
  const bool has_lists = std::ranges::any_of(
      config.phases, [](const PhaseConfig& phase) { return !phase.orientations.empty(); });
  search.allow_only({"mode", "keep", "cubochoric_steps", "metric", "neighbours", "start", "check"});
  refine.allow_only({"mode"});
  SearchSettings settings;
  Parameters& mode = search.get("mode", has_masters && !has_lists ? "auto" : "exhaustive");
  settings.mode = mode.choice<SearchMode>({"auto", "fast", "exhaustive"});
  Parameters& refinement = refine.get("mode", has_masters ? "orientation" : "mean");
  const auto depth = refinement.choice<size_t>({"none", "mean", "orientation", "orientation+pc"});
  settings.refine_pc = depth == 3;
  settings.refine = settings.refine_pc ? RefineMode::orientation : static_cast<RefineMode>(depth);
  if (has_lists && settings.mode != SearchMode::exhaustive)
    mode.fail(
        "must be \"exhaustive\" if a phase has a list of orientations; change the mode, or leave "
        "the list out");
  if (search.find("start") != nullptr && settings.mode == SearchMode::exhaustive) {
    search.get("start").fail(
        "has no effect in \"exhaustive\" mode, which searches every point; use search.mode = "
        "\"auto\", or leave it "
        "out");
  }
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

void read_output(Parameters& table, Config& config) {
  table.allow_only({"file", "exports", "sample_rotation", "grain_threshold_deg"});
  if (Parameters* path = table.find("file")) config.output = path->path();
  if (Parameters* exports = table.find("exports")) {
    if (!exports->is_list())
      exports->fail("must be a list of files, as in [\"result.ang\", \"report.html\"]");
    for (Parameters& item : exports->children()) {
      const std::filesystem::path path = item.path();
      if (!is_map_export(path) && lower_case(path.extension().string()) != ".html")
        item.fail("must end in .ang, .ctf, .csv or .html");
      if (path == config.output || std::ranges::count(config.exports, path) > 0)
        item.fail("names a file that is an output already; list each file only once");
      config.exports.push_back(path);
    }
  }
  if (const Parameters* rotation = table.find("sample_rotation"))
    config.sample_rotation = read_sample_rotation(*rotation);
  config.grain_threshold_deg =
      table.get("grain_threshold_deg", config.grain_threshold_deg).number(0, 30);
}

SyntheticSettings read_simulate(Parameters& table) {
  table.allow_only({"correlation", "grain_points", "seed"});
  const SyntheticSettings usual;
  return {table.get("correlation", usual.correlation).number(0, 1),
          table.get("grain_points", whole(usual.grain_points)).whole_number(1, most_map_side),
          table.get("seed", whole(usual.seed)).whole_number(0, size_t{1} << 53)};
}

}  // namespace

ComputeConfig read_compute(Parameters& table) {
  table.allow_only({"backend", "device", "threads", "memory_gib", "cache"});
  ComputeConfig compute;
  compute.backend.kind =
      table.get("backend", "auto").choice<BackendKind>({"auto", "cpu", "opencl"});
  const auto name_of = [](Parameters& device) {
    const auto* number = std::get_if<std::int64_t>(&device.value());
    return number != nullptr ? std::to_string(*number) : device.text();
  };
  if (Parameters* device = table.find("device"); device != nullptr && device->is_list()) {
    for (Parameters& item : device->children()) compute.devices.push_back(name_of(item));
    if (compute.devices.empty())
      device->fail("is empty; list devices by their numbers, as in [0, 1]");
    compute.backend.device = compute.devices.front();
  } else if (device != nullptr) {
    compute.backend.device = name_of(*device);
  }
  compute.threads = table.get("threads", whole(0)).whole_number(0, 4096);
  compute.memory_gib = table.optional_number("memory_gib", 0.01, 1e6);
  Parameters* cache = table.find("cache");
  compute.cache = cache == nullptr        ? Cache::usual_folder()
                  : cache->text().empty() ? ""
                                          : cache->path();
  return compute;
}

bool Config::all_have_masters() const {
  return std::ranges::all_of(phases, &PhaseConfig::has_master);
}

bool Config::has_crystals() const {
  return std::ranges::count(phases, PhaseSource::crystal, &PhaseConfig::source) > 0;
}

std::vector<std::filesystem::path> Config::inputs() const {
  std::vector<std::filesystem::path> paths = scan.inputs();
  paths.insert(paths.end(), {file, start});
  for (const PhaseConfig& phase : phases) {
    if (phase.has_file()) paths.push_back(phase.file);
    paths.push_back(phase.orientations);
  }
  return paths;
}

Config load_config(const std::filesystem::path& file, std::span<const std::string> assignments,
                   const std::string& scan) {
  Parameters tree = read_toml(file);
  for (const std::string& assignment : assignments) apply_assignment(tree, assignment);
  if (!scan.empty()) tree.get("scan").set("file", Parameters(scan, {scan, "."}));
  return read_config(std::move(tree), file);
}

Config read_config(Parameters given, const std::filesystem::path& file,
                   std::span<const HeldPhase> held) {
  Config config;
  config.file = file;
  Parameters& tree = config.tree = std::move(given);
  tree.allow_only({"scan", "detector", "phase", "preprocess", "search", "refine", "compute",
                   "output", "simulate"});

  config.scan_folders = fill_scan_names(tree);
  config.scan = read_scan_config(tree.get("scan"));
  Parameters& detector = tree.get("detector");
  constexpr std::string_view add_phase =
      "add [[phase]] with a crystal = \"FILE.cif\" or a master = \"FILE.h5\" under it";
  Parameters& phases = tree.require("phase", add_phase);
  for (Parameters& table : phases.tables())
    config.phases.push_back(
        read_phase(table, held.empty() ? HeldPhase() : held[config.phases.size()]));
  if (config.phases.empty()) phases.fail(fmt::format("is empty; {}", add_phase));
  config.detector = read_detector_config(detector, config.all_have_masters());
  config.search = read_search(tree.get("search"), tree.get("refine"), config);
  if (Parameters* start = tree.get("search").find("start")) config.start = start->path();
  config.check = tree.get("search").get("check", true).flag();
  config.compute = read_compute(tree.get("compute"));
  read_output(tree.get("output"), config);
  if (Parameters* table = tree.find("simulate")) config.simulate = read_simulate(*table);
  return config;
}

SampleRotation read_sample_rotation(const Parameters& value) {
  const std::vector<double> values = value.numbers({"x", "y", "z", "degrees"}, -1e6, 1e6);
  const Vector3 axis{values[0], values[1], values[2]};
  if (!(dot(axis, axis) > 1e-12))
    value.fail(
        "has no axis, as x, y and z are all zero; for example, 0, 0, 1, 90 rotates by 90 degrees "
        "about z");
  return {axis, values[3]};
}

bool is_map_export(const std::filesystem::path& path) {
  const std::string ending = lower_case(path.extension().string());
  return ending == ".ang" || ending == ".ctf" || ending == ".csv";
}

}  // namespace kikudex
