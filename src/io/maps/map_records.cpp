#include "io/maps/map_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "io/maps/placement.hpp"

namespace kikudex {
namespace {

/// Returns our number for each of the file's; -1 for a phase that cannot be used.
std::map<std::int32_t, std::int32_t> adopt_phases(MapRecords& records, const std::string& name,
                                                  Monitor& monitor) {
  if (records.phases.size() > most_map_phases) {
    throw InputError(fmt::format("{}: it lists over {} phases, which is the limit; is it damaged?",
                                 name, most_map_phases));
  }
  std::map<std::int32_t, std::int32_t> numbers;
  for (const auto& [number, phase] : records.phases) {
    const std::optional<Structure> structure = structure_of(phase);
    numbers[number] = structure ? static_cast<std::int32_t>(records.map.phases.size()) : -1;
    if (structure) {
      records.map.phases.push_back({phase.name, *structure});
    } else {
      monitor.warn(fmt::format(
          "{}: phase {} ({}) has {}, so its points count as not indexed", name, number, phase.name,
          phase.symmetry ? "a cell that does not fit its symmetry on the usual axes"
                         : "no known symmetry"));
    }
  }
  return numbers;
}

void convert_records(MapRecords& records, const std::string& name, Monitor& monitor) {
  const std::map<std::int32_t, std::int32_t> numbers = adopt_phases(records, name, monitor);
  OrientationMap& map = records.map;
  std::vector<OxfordFrames> frames;
  frames.reserve(map.phases.size());
  for (const PhaseInfo& phase : map.phases) frames.emplace_back(phase.structure);
  for (size_t i = 0; i < map.size(); ++i) {
    PackedEuler& angles = map.angles[i];
    std::int32_t& phase = map.phase[i];
    if (phase < 0 || !std::isfinite(angles.phi1 + angles.big_phi + angles.phi2)) {
      phase = -1;
    } else if (numbers.contains(phase)) {
      phase = numbers.at(phase);
    } else {
      throw InputError(fmt::format(
          "{}: point {} has phase {}, which the header does not list; export the map again", name,
          i + 1, phase));
    }
    if (phase < 0) {
      angles = {};
    } else if (records.oxford_frames) {
      angles = pack(frames[phase].to_ours(unpack(angles)));
    }
  }
}

}  // namespace

OrientationMap assemble_map(MapRecords records, const std::string& name, Monitor& monitor) {
  if (records.map.size() == 0) {
    throw InputError(fmt::format("{}: it holds no points; copy or export the map again", name));
  }
  if (records.shape && records.shape->size() == 0) records.shape.reset();
  if (records.shape && records.shape->size() > most_map_file_points) {
    throw InputError(fmt::format("{}: its header gives {} points, and the limit is {}; mend it",
                                 name, to_string(*records.shape),
                                 with_commas(most_map_file_points)));
  }
  convert_records(records, name, monitor);
  place_records(records, name, monitor);
  return std::move(records.map);
}

void set_map_pc(MapGeometry& geometry, const std::array<double, 3>& pc, PcConvention convention) {
  const bool all_alike = pc[0] == pc[1] && pc[1] == pc[2];
  if (all_alike || !(pc[2] > 0) || !std::isfinite(pc[0] + pc[1] + pc[2])) return;
  geometry.pc = pc;
  geometry.pc_convention = convention;
}

}  // namespace kikudex
