#include "io/results/result_file.hpp"

#include <algorithm>
#include <sstream>

#include "crystal/symmetry.hpp"
#include "io/hdf5/euler_datasets.hpp"
#include "io/masters/cell_operators.hpp"

namespace kikudex {
namespace {

void write_dictionary_angles(hdf5::File& file, DictionaryAngles phases) {
  size_t count = 0;
  for (const std::span<const PackedEuler> angles : phases) count += angles.size();
  hdf5::Dataset euler = file.add_dataset<float>("dictionary/euler", {count, 3});
  euler.annotate("rad", "Bunge angles of each dictionary entry");
  hdf5::Dataset phase_id = file.add_dataset<std::int32_t>("dictionary/phase_id", {count});
  phase_id.annotate("1", "The phase of each dictionary entry");
  size_t first = 0;
  for (size_t phase = 0; phase < phases.size(); ++phase) {
    write_euler(euler, first, phases[phase]);
    phase_id.write<std::int32_t>(
        first, std::vector<std::int32_t>(phases[phase].size(), static_cast<std::int32_t>(phase)));
    first += phases[phase].size();
  }
}

constexpr size_t digest_columns = 5;

void write_scan_reading(hdf5::Group& run, const ScanReading& reading) {
  if (reading.blocks.empty()) return;
  std::vector<std::int64_t> values;
  for (const auto& [block, digest] : reading.blocks) {
    for (const size_t value :
         {block.first_row, block.first_column, block.shape.rows, block.shape.columns, digest})
      values.push_back(static_cast<std::int64_t>(value));
  }
  run.add("pattern_digests", values, {reading.blocks.size(), digest_columns})
      .annotate("1",
                "First row, first column, rows and columns of a block of the map, and a hash of "
                "its patterns");
  run.set_attribute<std::int64_t>("scan_stamp", {static_cast<std::int64_t>(reading.stamp)});
}

void write_symmetry(hdf5::Group group, const PhaseInfo& phase) {
  const Symmetry symmetry = Symmetry::of(phase.structure);
  std::vector<double> values;
  for (const Quaternion& q : symmetry.operators())
    values.insert(values.end(), {q.w, q.x, q.y, q.z});
  group.add("rotations", values, {values.size() / 4, 4})
      .annotate("1", "The symmetry operators used: quaternions (w, x, y, z), applied on the left");
  write_cell_operators(group, phase.structure);
  group.set_attribute("name", phase.name);
  group.set_attribute("point_group", symmetry.point_group());
  group.set_attribute<std::int32_t>("space_group", {phase.structure.space_group});
}

}  // namespace

ResultWriter::ResultWriter(hdf5::File& file, const ResultLayout& layout,
                           DictionaryAngles dictionary)
    : file_(file),
      map_(file.group("/"), layout.grid, layout.grid.count_in(layout.region), layout.phases,
           {Column::property, Column::mapped, Column::detector,
            layout.pcs_vary ? Column::pc : Column::basic}),
      match_index_(file.add_dataset<std::int32_t>(
          "matches/index", {layout.grid.count_in(layout.region), layout.keep})),
      match_score_(file.add_dataset<float>("matches/score", match_index_.extents())),
      vmf_euler_(file.add_dataset<float>("vmf/euler", {match_index_.extents()[0], 3})) {
  match_index_.annotate("1", "The best matches, best first, as rows of /dictionary; -1 for none");
  match_score_.annotate("1", "The score of each match; NaN for none");
  vmf_euler_.annotate("rad", "Bunge angles of the von Mises-Fisher mean of the cluster of matches");
  write_dictionary_angles(file, dictionary);
  for (size_t number = 0; number < layout.phases.size(); ++number) {
    write_symmetry(file.add_group("phases/" + std::to_string(number)), layout.phases[number]);
  }
}

void ResultWriter::write(std::span<const size_t> points, const Results& results, ThreadPool& pool) {
  const size_t first = std::exchange(result_rows_, result_rows_ + points.size());
  const std::span<const PointResult> found = results.points;
  map_.write(first, points, found, pool);
  match_index_.write(first, results.match_index.values());
  match_score_.write(first, results.match_score.values());
  std::vector<PackedEuler> means(found.size());
  std::ranges::transform(found, means.begin(), [](const PointResult& point) {
    return PackedEuler{static_cast<float>(point["vmf_phi1"]), static_cast<float>(point["vmf_Phi"]),
                       static_cast<float>(point["vmf_phi2"])};
  });
  write_euler(vmf_euler_, first, means);
}

void ResultWriter::write_grains(const GrainBuilder::Table& table) {
  constexpr size_t piece = size_t{1} << 20;
  hdf5::Dataset ids = file_.dataset("crystal_map/data/grain_id");
  for (size_t first = 0; first < result_rows_; first += piece) {
    std::vector<std::int64_t> labels(std::min(piece, result_rows_ - first));
    ids.read({first}, {labels.size()}, labels.data());
    for (std::int64_t& label : labels) label = label < 0 ? -1 : table.grain_of_label[label];
    ids.write<std::int64_t>(first, labels);
  }

  std::vector<std::int32_t> phases;
  std::vector<std::int64_t> points;
  std::vector<float> kappas;
  std::vector<PackedEuler> means;
  for (const Grain& grain : table.grains) {
    phases.push_back(grain.phase);
    points.push_back(static_cast<std::int64_t>(grain.points));
    kappas.push_back(static_cast<float>(grain.kappa));
    means.push_back(pack(grain.mean));
  }
  file_.add("grains/phase_id", phases).annotate("1", "The phase of each grain");
  file_.add("grains/points", points).annotate("1", "The number of its points");
  file_.add("grains/kappa", kappas)
      .annotate("1", "Von Mises-Fisher concentration of its orientations, at most 1e6");
  hdf5::Dataset euler = file_.add_dataset<float>("grains/euler", {means.size(), 3});
  euler.annotate("rad", "Bunge angles of its von Mises-Fisher mean");
  write_euler(euler, 0, means);
}

std::string read_run_text(const std::filesystem::path& path, const std::string& name) {
  if (!hdf5::has_signature(path)) return "";
  const hdf5::File file = hdf5::File::open(path);
  return file.has("run") ? file.group("run").text_attribute(name) : "";
}

std::vector<std::string> read_run_lines(const std::filesystem::path& path,
                                        const std::string& name) {
  std::istringstream text(read_run_text(path, name));
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

ScanReading read_scan_reading(const std::filesystem::path& path) {
  const hdf5::Group run = hdf5::File::open(path).group("run");
  const std::vector<std::int64_t> stamp = run.whole_attribute("scan_stamp");
  if (stamp.empty()) return {};
  ScanReading reading{static_cast<std::uint64_t>(stamp[0]), {}};
  const auto stored = run.dataset("pattern_digests").read_all<std::int64_t>();
  const std::vector<std::uint64_t> values(stored.begin(), stored.end());
  for (size_t i = 0; i + digest_columns <= values.size(); i += digest_columns)
    reading.blocks.push_back(
        {{values[i], values[i + 1], {values[i + 2], values[i + 3]}}, values[i + 4]});
  return reading;
}

void write_run_record(hdf5::File& file, const RunRecord& record, Shape map_shape) {
  hdf5::Group run = file.add_group("run");
  run.set_attribute<std::int32_t>("format_version", {ResultWriter::format_version});
  run.set_attribute("program_version", record.program_version);
  run.set_attribute("config", record.config);
  run.set_attribute("identity", record.identity);
  run.set_attribute("device", record.device);
  run.set_attribute("warnings", record.warnings);
  run.set_attribute("fitted", record.fitted);
  run.set_attribute("map_axes", name_of(record.map_axes.value_or(usual_map_axes)));
  for (const auto& [name, shape] :
       {std::pair{"map_shape", map_shape}, {"pattern_shape", record.pattern_shape}}) {
    run.set_attribute<std::int64_t>(
        name, {static_cast<std::int64_t>(shape.rows), static_cast<std::int64_t>(shape.columns)});
  }
  write_scan_reading(run, record.reading);
  for (const auto& [key, value] : record.fingerprints)
    run.set_attribute("fingerprint." + key, value);
  for (const auto& [step, value] : record.seconds) {
    run.set_attribute<double>("seconds." + step, {value});
  }
  file.flush();
}

}  // namespace kikudex
