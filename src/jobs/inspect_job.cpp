#include "jobs/inspect_job.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "config/stage_files.hpp"
#include "crystal/formula.hpp"
#include "crystal/gemmi/elements.hpp"
#include "crystal/symmetry.hpp"
#include "io/files.hpp"
#include "io/maps/map_file.hpp"
#include "io/masters/crystal_file.hpp"
#include "io/masters/emsoft_dictionary.hpp"
#include "io/masters/emsoft_master.hpp"
#include "io/masters/sht_master.hpp"
#include "io/namelists/angle_list.hpp"
#include "io/namelists/namelist.hpp"
#include "io/results/shard_file.hpp"
#include "io/scans/scan_file.hpp"
#include "run/stored_result.hpp"

namespace kikudex {
namespace {

Parameters fact(std::optional<double> value) { return Parameters(value.value_or(NAN)); }
Parameters count_fact(size_t count) { return Parameters(static_cast<std::int64_t>(count)); }
Parameters list_fact(const Vector3& v) { return Parameters::list_of({v[0], v[1], v[2]}); }

Parameters shape_fact(std::optional<Shape> shape) {
  if (!shape) return fact({});
  return Parameters::list_of(
      {static_cast<std::int64_t>(shape->rows), static_cast<std::int64_t>(shape->columns)});
}

Parameters start_facts(const std::string& kind, const std::string& format) {
  Parameters facts;
  facts.get("kind", kind);
  facts.get("format", format);
  return facts;
}

void add_grid_facts(Parameters& facts, Lattice lattice, std::optional<Shape> shape,
                    std::optional<Micrometres> step) {
  facts.set("map_shape", shape_fact(shape));
  facts.get("grid", lattice == Lattice::square ? "square" : "hexagonal");
  facts.set("step_um", step ? Parameters::list_of({step->y, step->x}) : fact({}));
}

void add_structure_facts(Parameters& facts, const Structure& structure) {
  facts.set("space_group", count_fact(structure.space_group));
  facts.get("point_group", std::string(Symmetry::of(structure).point_group()));
  facts.set("lengths_angstrom", list_fact(structure.lengths_angstrom));
  facts.set("angles_deg", list_fact(structure.angles_deg));
  facts.set("sites", count_fact(structure.sites.size()));
  facts.set("cell_contents", structure.sites.empty()
                                 ? fact({})
                                 : Parameters(formula_text(cell_composition(structure))));
  Parameters& atoms = facts.get("atoms", Parameters::List{});
  for (const AtomSite& site : structure.sites) {
    Parameters& atom = atoms.append(Parameters());
    atom.get("element", element_symbol(site.atomic_number));
    atom.set("position", list_fact(site.position));
    atom.set("occupancy", fact(site.occupancy));
    atom.set("b_angstrom2", fact(site.debye_waller_angstrom2));
  }
}

Parameters scan_facts(const ScanFile& scan) {
  Parameters facts = start_facts("scan", scan.format);
  if (!scan.group.empty()) {
    facts.get("group", scan.group);
    Parameters& groups = facts.get("groups", Parameters::List{});
    for (const std::string& group : scan.groups) groups.append(Parameters(group));
  }
  facts.set("points", count_fact(scan.patterns->count() - std::ranges::count(scan.holes, true)));
  facts.set("pattern_shape", shape_fact(scan.patterns->shape()));
  add_grid_facts(facts, scan.lattice, scan.map_shape, scan.step);
  facts.set("pc", scan.pc ? list_fact({scan.pc->x, scan.pc->y, scan.pc->z}) : fact({}));
  facts.get("pc_varies", !scan.point_pcs.empty());
  facts.set("sample_tilt", fact(scan.sample_tilt_deg));
  facts.set("tilt", fact(scan.tilt_deg));
  facts.set("azimuthal", fact(scan.azimuthal_deg));
  facts.set("twist", fact(scan.twist_deg));
  facts.set("kv", fact(scan.kv));
  facts.get("static_background", scan.static_background.has_value());
  return facts;
}

Parameters& add_phase_facts(Parameters& phases, const PhaseInfo& info) {
  Parameters& phase = phases.append(Parameters());
  phase.get("name", info.name);
  phase.get("point_group", std::string(Symmetry::of(info.structure).point_group()));
  return phase;
}

/// Of a result or a shard.
void add_run_facts(Parameters& facts, const std::filesystem::path& path,
                   std::span<const PhaseInfo> phases) {
  facts.get("program_version", read_run_text(path, "program_version"));
  facts.set("fitted", Parameters::list_of(read_run_lines(path, "fitted")));
  facts.set("warnings", Parameters::list_of(warnings_of_result(path, phases)));
}

Parameters map_facts(const std::filesystem::path& path, const OrientationMap& map) {
  Parameters facts = start_facts(map.is_result ? "result" : "map", map.format);
  facts.set("points", count_fact(map.size()));
  facts.set("indexed", count_fact(map.size() - std::ranges::count(map.phase, -1)));
  add_grid_facts(facts, map.grid.lattice(), map.grid.shape(), map.grid.step());
  Parameters& region = facts.get("region", Parameters::List{});
  for (const size_t value : {map.region.first_row, map.region.first_column, map.region.shape.rows,
                             map.region.shape.columns}) {
    region.append(count_fact(value));
  }
  const MapGeometry& geometry = map.geometry;
  facts.set("pc", geometry.pc ? list_fact(*geometry.pc) : fact({}));
  facts.set("pc_convention",
            geometry.pc ? Parameters(std::string(name_of(geometry.pc_convention))) : fact({}));
  facts.set("sample_tilt", fact(geometry.sample_tilt_deg));
  facts.set("tilt", fact(geometry.tilt_deg));
  facts.set("kv", fact(geometry.kv));
  Parameters& columns = facts.get("columns", Parameters::List{});
  for (const auto& column : map.columns) columns.append(Parameters(column.first));
  Parameters& phases = facts.get("phases", Parameters::List{});
  for (std::int32_t id = 0; const PhaseInfo& info : map.phases)
    add_phase_facts(phases, info).set("points", count_fact(std::ranges::count(map.phase, id++)));
  if (map.is_result) add_run_facts(facts, path, map.phases);
  return facts;
}

Parameters namelist_facts(const Namelist& namelist) {
  Parameters facts = start_facts("settings", "emsoft-nml");
  facts.get("group", namelist.group);
  Parameters& entries = facts.get("entries");
  for (const auto& [key, entry] : namelist.entries) {
    Parameters& values = entries.get(key, Parameters::List{});
    for (const std::string& value : entry.values) values.append(Parameters(value));
  }
  return facts;
}

/// Its first word names the kind of angles.
bool starts_like_angle_list(const std::filesystem::path& path) {
  std::string word;
  std::istringstream(first_text(path, 256)) >> word;
  return word == "eu";
}

Parameters master_facts(const std::string& format, const Structure& structure,
                        EnergyRange energies) {
  Parameters facts = start_facts("master", format);
  add_structure_facts(facts, structure);
  facts.set("energy_kev", energies.highest_kev > 0
                              ? Parameters::list_of({energies.lowest_kev, energies.highest_kev})
                              : fact({}));
  return facts;
}

Parameters crystal_facts(const std::string& format, const std::filesystem::path& path,
                         Monitor& monitor) {
  Parameters facts = start_facts("crystal", format);
  add_structure_facts(facts, read_crystal_file(path, monitor));
  return facts;
}

Parameters shard_facts(const std::filesystem::path& path) {
  const ShardReader reader(path);
  const RunHeader& header = reader.header();
  const ResultLayout& layout = header.layout;
  Parameters facts = start_facts("shard", "kikudex shard");
  facts.set("shard", count_fact(reader.shard().index));
  facts.set("shards", count_fact(reader.shard().count));
  const std::vector<Block> tiles = header.tiles();
  size_t points = 0;
  for (size_t tile = reader.shard().first_tile(tiles.size());
       tile < reader.shard().end_tile(tiles.size()); ++tile)
    points += layout.grid.count_in(tiles[tile]);
  facts.set("points", count_fact(points));
  add_grid_facts(facts, layout.grid.lattice(), layout.grid.shape(), layout.grid.step());
  Parameters& phases = facts.get("phases", Parameters::List{});
  for (const PhaseInfo& phase : layout.phases) add_phase_facts(phases, phase);
  add_run_facts(facts, path, layout.phases);
  return facts;
}

Parameters network_facts(const std::filesystem::path& path) {
  Parameters facts = start_facts("network", "kikudex network");
  Parameters stored = stage_files().network(path);
  Parameters& stages = facts.get("stages", Parameters::List{});
  const hdf5::File file = hdf5::File::open(path);
  size_t weights = 0;
  for (Parameters& stage : stored.tables()) {
    stages.append(Parameters(stage.optional_text("stage")));
    for (Parameters& value : stage.children()) {
      if (value.is_table()) weights += file.dataset(value.optional_text("dataset")).size();
    }
  }
  facts.set("weights", count_fact(weights));
  return facts;
}

/// None for a scan or a map.
std::optional<Parameters> hdf5_facts(const std::filesystem::path& path, Monitor& monitor) {
  const hdf5::File file = hdf5::File::open(path);
  if (is_shard_file(path)) return shard_facts(path);
  if (file.has_dataset("network")) return network_facts(path);
  if (file.has("EMData/EBSDmaster") || file.has("EMData/TKDmaster")) {
    const MasterPattern master = read_emsoft_master(path);
    Parameters facts = master_facts("emsoft-master", master.structure, master.energies);
    facts.set("master_shape", shape_fact(Shape{master.side, master.side}));
    return facts;
  }
  if (file.has("CrystalData") && file.has("EMData/EBSD/EulerAngles")) {
    Parameters facts = scan_facts(open_scan({path}, monitor));
    facts.set("kind", Parameters("dictionary"));
    add_structure_facts(facts, read_emsoft_dictionary(path).structure);
    return facts;
  }
  if (file.has("CrystalData") && !file.has("EMData/EBSD"))
    return crystal_facts("emsoft-xtal", path, monitor);
  return std::nullopt;
}

}  // namespace

Parameters inspect_file(const std::filesystem::path& path, Monitor& monitor) {
  if (std::error_code unknown; std::filesystem::is_directory(path, unknown)) {
    return scan_facts(open_scan({path}, monitor));
  }
  if (hdf5::has_signature(path)) {
    if (std::optional<Parameters> facts = hdf5_facts(path, monitor)) return *facts;
  } else if (is_sht_file(path)) {
    const ShtFile sht = parse_sht(read_file(path, 1'000'000'000), path.string());
    return master_facts("sht", sht.structure, sht.energies);
  } else if (ending_of(path) == ".cif") {
    return crystal_facts("cif", path, monitor);
  } else if (is_map_file(path)) {
    return map_facts(path, read_map(path, monitor, {.header_will_do = true}));
  } else if (is_namelist_file(path)) {
    return namelist_facts(read_namelist(path));
  } else if (starts_like_angle_list(path)) {
    Parameters facts = start_facts("orientations", "emsoft-angles");
    facts.set("orientations", count_fact(read_angle_list(path).size()));
    return facts;
  }
  try {
    return scan_facts(open_scan({path}, monitor));
  } catch (const NoPatterns& lack) {
    if (!is_map_file(path)) throw;
    const OrientationMap map = read_map(path, monitor);
    if (!map.is_result) monitor.note(lack.what());
    return map_facts(path, map);
  }
}

}  // namespace kikudex
