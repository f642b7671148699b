#include "simulation/projector.hpp"

#include <algorithm>
#include <vector>

namespace kikudex {

Projector::Projector(Backend& backend, const MasterPattern& master, const Detector& detector)
    : backend_(&backend),
      master_(backend.upload(master.intensity, {master.side, master.side})),
      detector_(detector),
      energies_(master.energies) {}

Projector::Projector(Backend& backend, std::shared_ptr<const CubeMap> map, const Detector& detector)
    : backend_(&backend), map_(std::move(map)), detector_(detector) {}

Buffer Projector::project(std::span<const Orientation> orientations,
                          std::span<const PatternCentre> centres) const {
  const Rotation<Sample, Screen> mounting = detector_.mounting();
  std::vector<View> views;
  views.reserve(orientations.size());
  for (const Orientation& orientation : orientations) {
    const PatternCentre& pc = centres.empty() ? detector_.pc : centres[views.size()];
    views.push_back(detector_.with_pc(pc).view(orientation * mounting));
  }
  if (map_) return backend_->project(*map_, views, detector_.shape);
  return backend_->project(master_, views, detector_.shape);
}

double symmetry_agreement(Backend& backend, const MasterPattern& master, const Symmetry& symmetry) {
  const Detector wide{{64, 64}, {0.5, 0.5, 0.3}, {}};
  const Orientation general = from_euler({0.4, 0.9, 1.3});
  std::vector<Orientation> equivalents;
  for (const Quaternion& s : symmetry.operators()) equivalents.push_back(SymmetryOp{s} * general);
  Buffer rows = backend.allocate(equivalents.size(), {1, wide.shape.size()});
  backend.normalize(Projector(backend, master, wide).project(equivalents), Mask::whole(wide.shape),
                    Metric::ncc, rows, 0);
  return std::ranges::min(backend.score_pairs(rows, rows, std::vector<size_t>(rows.count(), 0)));
}

}  // namespace kikudex
