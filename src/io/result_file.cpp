#include "io/result_file.hpp"

#include <algorithm>

#include "crystal/symmetry.hpp"
#include "io/cell_operators.hpp"
#include "io/euler_datasets.hpp"

namespace kikudex {
namespace {

void write_dictionary_angles(hdf5::File& file,
                             std::span<const std::span<const PackedEuler>> phases) {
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

ResultWriter::ResultWriter(hdf5::File& file, const Grid& grid, size_t count, size_t keep,
                           std::span<const PhaseInfo> phases,
                           std::span<const std::span<const PackedEuler>> dictionary)
    : file_(file),
      map_(file.group("/"), grid, count, phases),
      match_index_(file.add_dataset<std::int32_t>("matches/index", {count, keep})),
      match_score_(file.add_dataset<float>("matches/score", {count, keep})),
      vmf_euler_(file.add_dataset<float>("vmf/euler", {count, 3})) {
  map_.add_column<std::int32_t>("best_phase_id", "1",
                                "The phase of the angles; -1 if there are none");
  map_.add_column<float>("score", "1",
                         "Of the final orientation; of the best match where there is no master");
  map_.add_column<float>("kappa", "1", "Von Mises-Fisher concentration of the cluster of matches");
  map_.add_column<std::int32_t>("status", "1",
                                "0: indexed; 1: no better than chance; 2: no usable pattern");
  map_.add_column<std::int32_t>(
      "source", "1", "0: exhaustive search; 1: compressed search; 2: a neighbour; -1: none");
  map_.add_column<float>("significance", "1",
                         "Standard deviations by which the score beats chance");
  map_.add_column<float>("precision_deg", "deg",
                         "Predicted RMS error of a refined orientation, from noise alone");
  map_.add_column<float>("phase_margin", "1",
                         "Correlation less that of the best other phase tried");
  map_.add_column<float>("orientation_margin", "1",
                         "Correlation less that of the best other basin tried");
  match_index_.annotate("1", "The best matches, best first, as rows of /dictionary; -1 for none");
  match_score_.annotate("1", "The score of each match; NaN for none");
  vmf_euler_.annotate("rad", "Bunge angles of the von Mises-Fisher mean of the cluster of matches");
  write_dictionary_angles(file, dictionary);
  for (size_t number = 0; number < phases.size(); ++number) {
    write_symmetry(file.add_group("phases/" + std::to_string(number)), phases[number]);
  }
}

void ResultWriter::write(size_t first, std::span<const size_t> points, const Results& results) {
  const std::span<const PointResult> found = results.points;
  map_.write(first, points, found);
  map_.write_column("best_phase_id", first, found, &PointResult::phase);
  map_.write_column("score", first, found, &PointResult::score);
  map_.write_column("kappa", first, found, &PointResult::kappa);
  map_.write_column("status", first, found,
                    [](const PointResult& r) { return static_cast<std::int32_t>(r.status); });
  map_.write_column("source", first, found, [](const PointResult& r) {
    return r.status == Status::no_pattern ? -1 : static_cast<std::int32_t>(r.source);
  });
  map_.write_column("significance", first, found, &PointResult::significance);
  map_.write_column("precision_deg", first, found, &PointResult::precision_deg);
  map_.write_column("phase_margin", first, found, &PointResult::phase_margin);
  map_.write_column("orientation_margin", first, found, &PointResult::orientation_margin);
  match_index_.write(first, results.match_index.values());
  match_score_.write(first, results.match_score.values());
  std::vector<PackedEuler> means(found.size());
  std::ranges::transform(found, means.begin(), &PointResult::vmf_angles);
  write_euler(vmf_euler_, first, means);
}

void ResultWriter::finish(const RunRecord& record) {
  hdf5::Group run = file_.add_group("run");
  run.set_attribute<std::int32_t>("format_version", {format_version});
  run.set_attribute("program_version", record.program_version);
  run.set_attribute("config", record.config);
  run.set_attribute("device", record.device);
  run.set_attribute<std::int64_t>("map_shape",
                                  {static_cast<std::int64_t>(record.map_shape.rows),
                                   static_cast<std::int64_t>(record.map_shape.columns)});
  for (const auto& [key, value] : record.fingerprints)
    run.set_attribute("fingerprint." + key, value);
  for (const auto& [step, value] : record.seconds) {
    run.set_attribute<double>("seconds." + step, {value});
  }
  file_.flush();
}

}  // namespace kikudex
