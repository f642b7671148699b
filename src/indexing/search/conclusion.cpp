#include "indexing/search/conclusion.hpp"

#include <algorithm>
#include <utility>

#include <cmath>
#include "core/stopwatch.hpp"

namespace kikudex {

void conclude(const SearchSettings& settings, const Symmetry& symmetry, const Judge* judge,
              const Finding& finding, Results& results, size_t place) {
  for (size_t i = 0; i < std::min(finding.matches.size(), settings.keep); ++i) {
    results.match_index(place, i) = finding.matches[i].index;
    results.match_score(place, i) = finding.matches[i].score;
  }
  const Trial& answer = finding.answer();
  const RefineMode mode = settings.refine;
  const Orientation& final = mode == RefineMode::none   ? answer.leader
                             : mode == RefineMode::mean ? answer.start
                                                        : answer.peak;
  PointResult& point = results.points[place];
  point.set_angles(to_euler(symmetry.reduce(final)));
  point.set_status(
      judge == nullptr || judge->is_indexed(finding) ? Status::indexed : Status::chance,
      static_cast<int>(answer.phase));
  point["source"] =
      static_cast<int>(finding.level == Source::neighbour ? Source::neighbour : answer.source);
  if (!finding.matches.empty()) {
    const PackedEuler mean = pack(finding.mean.orientation);
    point["vmf_phi1"] = mean.phi1;
    point["vmf_Phi"] = mean.big_phi;
    point["vmf_phi2"] = mean.phi2;
    point["kappa"] = finding.mean.kappa;
    point["score"] = finding.matches.front().score;
  }
  if (judge == nullptr) return;
  set_pc(point, finding.pc);
  point["score"] = answer.score;
  point["significance"] = judge->significance(finding);
  if (mode == RefineMode::orientation)
    point["precision_deg"] = to_degrees(answer.precision_radians);
  point["phase_margin"] = answer.score - finding.rival_ceiling(symmetry, true);
  point["orientation_margin"] = answer.score - finding.rival_ceiling(symmetry, false);
}

void set_quality(PointResult& point, float image_quality, float contrast) {
  point["image_quality"] = image_quality;
  point["band_contrast"] = std::max(static_cast<float>(point["score"]), 0.0F) * contrast;
}

void set_detectors(PointResult& point, const std::array<float, 3>& intensities) {
  point["virtual_top"] = intensities[0];
  point["virtual_middle"] = intensities[1];
  point["virtual_bottom"] = intensities[2];
}

void score_final_orientations(const Engine& engine, const RowFormat& format,
                              std::span<const Projector* const> projectors, const Buffer& rows,
                              std::span<PointResult* const> points) {
  const Timed timed(engine.times.statistics);
  for (size_t phase = 0; phase < projectors.size(); ++phase) {
    if (projectors[phase] == nullptr) continue;
    std::vector<size_t> places;
    std::vector<Orientation> orientations;
    std::vector<PatternCentre> centres;
    for (size_t place = 0; place < points.size(); ++place) {
      if (!std::cmp_equal(points[place]->best_phase(), phase)) continue;
      places.push_back(place);
      orientations.push_back(from_euler(points[place]->angles()));
      if (const PatternCentre pc = pc_of(*points[place]); !std::isnan(pc.x)) {
        centres.push_back(
            Detector{format.pipeline.input_shape(), pc, {}}.binned(format.total_binning).pc);
      }
    }
    const std::vector<float> scores = engine.backend.score_pairs(
        rows, projected_rows(engine, format, *projectors[phase], orientations, centres), places);
    for (size_t i = 0; i < places.size(); ++i) (*points[places[i]])["score"] = scores[i];
  }
}

}  // namespace kikudex
