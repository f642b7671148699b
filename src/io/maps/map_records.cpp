#include "io/maps/map_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace kikudex {
namespace {

struct AdoptedPhase {
  std::int32_t number = -1;  ///< Ours; -1 for a phase that cannot be used.
  std::optional<SymmetryOp> to_our_frame{};
};

/// By the file's numbers.
std::map<std::int32_t, AdoptedPhase> adopt_phases(MapRecords& records, const std::string& name,
                                                  Monitor& monitor) {
  if (records.phases.size() > most_map_phases) {
    throw InputError(fmt::format("{}: it lists over {} phases, which is the limit; is it damaged?",
                                 name, most_map_phases));
  }
  std::map<std::int32_t, AdoptedPhase> adopted;
  for (const auto& [number, phase] : records.phases) {
    AdoptedPhase& own = adopted[number];
    const std::optional<Structure> structure = structure_of(phase);
    std::string fault;
    if (!structure) {
      fault = phase.symmetry ? "a cell that does not fit its symmetry on the usual axes"
                             : "no known symmetry";
    } else if (!phase.alignment.empty()) {
      own.to_our_frame = rotation_from_alignment(phase.alignment, *structure);
      // With right angles, all the usual alignments are the same.
      const auto is_right = [](double degrees) { return std::abs(degrees - 90) < 0.01; };
      if (!own.to_our_frame && !std::ranges::all_of(structure->angles_deg, is_right))
        fault = fmt::format("a crystal frame that is not understood ({:.40})", phase.alignment);
    }
    if (structure && fault.empty()) {
      own.number = static_cast<std::int32_t>(records.map.phases.size());
      records.map.phases.push_back({phase.name, *structure});
    } else {
      monitor.warn(fmt::format("{}: phase {} ({}) has {}, so its points count as not indexed", name,
                               number, phase.name, fault));
    }
  }
  return adopted;
}

void convert_records(MapRecords& records, const std::string& name, Monitor& monitor) {
  const std::map<std::int32_t, AdoptedPhase> adopted = adopt_phases(records, name, monitor);
  OrientationMap& map = records.map;
  std::vector<OxfordFrames> frames;
  frames.reserve(map.phases.size());
  for (const PhaseInfo& phase : map.phases) frames.emplace_back(phase.structure);
  for (size_t i = 0; i < map.size(); ++i) {
    PackedEuler& angles = map.angles[i];
    std::int32_t& phase = map.phase[i];
    if (phase < 0 || !std::isfinite(angles.phi1 + angles.big_phi + angles.phi2)) {
      phase = -1;
    } else if (adopted.contains(phase)) {
      const AdoptedPhase& own = adopted.at(phase);
      phase = own.number;
      if (own.to_our_frame) angles = pack(*own.to_our_frame * unpack(angles));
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
    throw InputError(
        fmt::format("{}: its header gives {} points, and the limit is {}; fix the header", name,
                    to_string(*records.shape), with_commas(most_map_file_points)));
  }
  convert_records(records, name, monitor);
  place_records(records, name, monitor);
  return std::move(records.map);
}

void settle_phase_column(MapRecords& records, PhaseCounting counting,
                         const std::vector<float>* confidence) {
  OrientationMap& map = records.map;
  // MTEX and EMSphInx fill the row of a point that was not measured with zeros.
  for (size_t i = 0; confidence != nullptr && i < map.size(); ++i) {
    const auto [phi1, big_phi, phi2] = map.angles[i];
    if (map.phase[i] == 0 && phi1 == 0 && big_phi == 0 && phi2 == 0 && (*confidence)[i] == 0)
      map.phase[i] = -1;
  }
  if (records.phases.empty()) return;
  const std::int32_t first = records.phases.begin()->first;
  if (counting == PhaseCounting::emsphinx) {
    for (std::int32_t& phase : map.phase)
      phase = phase < 0 || phase >= emsphinx_no_phase ? -1 : phase + first;
  } else if (records.phases.size() == 1) {
    // OIM calls a lone phase 0. Other programs call it 1, and then 0 is none.
    const bool zero_is_none =
        first > 0 && std::ranges::any_of(map.phase, [](std::int32_t phase) { return phase > 0; });
    std::ranges::replace(map.phase, 1, first);
    std::ranges::replace(map.phase, 0, zero_is_none ? -1 : first);
  } else if (first > 0) {
    std::ranges::replace(map.phase, 0, -1);
  }
}

void set_map_pc(MapGeometry& geometry, const std::array<double, 3>& pc, PcConvention convention) {
  const bool all_alike = pc[0] == pc[1] && pc[1] == pc[2];
  if (all_alike || !(pc[2] > 0) || !std::isfinite(pc[0] + pc[1] + pc[2])) return;
  geometry.pc = pc;
  geometry.pc_convention = convention;
}

}  // namespace kikudex
