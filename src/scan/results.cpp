#include "scan/results.hpp"

#include <algorithm>

namespace kikudex {

void PointResult::set_status(Status status, int best_phase) {
  (*this)["status"] = static_cast<int>(status);
  (*this)["best_phase_id"] = best_phase;
  (*this)["phase_id"] = status == Status::indexed ? best_phase : -1;
}

void PointResult::set_angles(const EulerRadians& angles) {
  (*this)["phi1"] = angles.phi1;
  (*this)["Phi"] = angles.big_phi;
  (*this)["phi2"] = angles.phi2;
}

void Results::assign(size_t place, const Results& other, size_t other_place) {
  points[place] = other.points[other_place];
  std::ranges::copy(other.match_index.row(other_place), match_index.row(place).begin());
  std::ranges::copy(other.match_score.row(other_place), match_score.row(place).begin());
}

std::vector<Symmetry> symmetries_of(std::span<const PhaseInfo> phases) {
  std::vector<Symmetry> symmetries;
  symmetries.reserve(phases.size());
  for (const PhaseInfo& phase : phases) symmetries.push_back(Symmetry::of(phase.structure));
  return symmetries;
}

}  // namespace kikudex
