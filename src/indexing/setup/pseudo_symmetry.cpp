#include "indexing/setup/pseudo_symmetry.hpp"

#include <algorithm>
#include "core/bytes.hpp"
#include "core/hash.hpp"
#include "indexing/policy.hpp"
#include "indexing/setup/cone_search.hpp"
#include "kernels/gauss_newton.hpp"

namespace kikudex {

namespace {

/// A triclinic crystal that is nearly cubic has this many.
constexpr size_t most_found = 23;

bool is_among(const Symmetry& symmetry, std::span<const SymmetryOp> rotations,
              const SymmetryOp& rotation, double radians) {
  return std::ranges::any_of(rotations, [&](const SymmetryOp& known) {
    return symmetry.within({known.q}, {rotation.q}, radians);
  });
}

/// The rotations that take one view of a master to the other local maxima that match it well.
std::vector<SymmetryOp> rough_rotations(const Engine& engine, const Phase& blurred,
                                        const Quaternion& pose) {
  const View view = cone_camera.view({pose});
  const Matrix<float> image = engine.backend.download_rows(
      engine.backend.project(*blurred.seen(), {&view, 1}, cone_camera.shape));
  const std::vector<Candidate> matches =
      match_cones(engine.backend, engine.pool, engine.monitor, {&blurred, 1}, image, 600).at(0);
  std::vector<SymmetryOp> rotations(1);
  for (const Candidate& match : matches) {
    const SymmetryOp rotation{match.orientation.q * conjugate(pose)};
    if (match.score > policy::least_view_correlation && rotations.size() <= 3 * most_found &&
        !is_among(blurred.symmetry, rotations, rotation, to_radians(8)))
      rotations.push_back(rotation);
  }
  rotations.erase(rotations.begin());
  return rotations;
}

void sharpen(Backend& backend, const CubeMap& map, const Quaternion& pose,
             std::vector<SymmetryOp>& rotations) {
  constexpr Detector wide{{96, 96}, {0.5, 0.5, 0.3}, {}};
  const Mask mask = Mask::circle(wide.shape);
  const View view = wide.view({pose});
  Buffer row = backend.allocate(1, {1, mask.count()});
  backend.normalize(backend.project(map, {&view, 1}, wide.shape), mask, Metric::ncc, row, 0);
  std::vector<RefineStart> starts(rotations.size());
  for (size_t i = 0; i < rotations.size(); ++i) starts[i].view = wide.view({rotations[i].q * pose});
  const std::vector<Refined> refined = backend.refine(map, row, mask, starts, 15);
  for (size_t i = 0; i < rotations.size(); ++i)
    rotations[i].q = refined[i].rotation * rotations[i].q;
}

std::vector<SymmetryOp> search_self_matches(const Engine& engine, const Phase& phase) {
  const Phase blurred =
      PatternModel{Geometry(), {phase}}.with_blur(cone_blur_radians, engine.pool).phases[0];
  const Quaternion pose = from_euler({0.4, 0.9, 1.3}).q;
  std::vector<SymmetryOp> rotations = rough_rotations(engine, blurred, pose);
  if (rotations.empty()) return rotations;
  sharpen(engine.backend, *blurred.seen(), pose, rotations);
  sharpen(engine.backend, *phase.map, pose, rotations);
  std::erase_if(rotations, [&](const SymmetryOp& rotation) {
    return !(self_correlation(engine.backend, *phase.map, rotation) >=
             policy::least_self_correlation);
  });
  return rotations;
}

}  // namespace

float self_correlation(Backend& backend, const CubeMap& map, const SymmetryOp& rotation) {
  constexpr size_t side = 48;
  const Shape face{side + 1, side + 1}, sphere{6 * face.rows, face.columns};
  Buffer rows = backend.allocate(2, {1, sphere.size()});
  std::array<View, 6> views = CubeMap::corner_views(side);
  for (size_t row = 0; row < 2; ++row) {
    const std::vector<float> pixels = backend.download(backend.project(map, views, face));
    backend.normalize(backend.upload(pixels, sphere), Mask::whole(sphere), Metric::ncc, rows, row);
    for (View& view : views) view = rotated(view, rotation.q);
  }
  return backend.score_pairs(rows, rows, std::array<size_t, 2>{})[1];
}

std::vector<SymmetryOp> find_pseudo_symmetry(const Engine& engine, const Phase& phase,
                                             std::span<const SymmetryOp> listed,
                                             const Remember& remember) {
  const std::string recipe = "pseudo-symmetry 2 " + engine.backend.description();
  std::uint64_t key = hash_bytes(std::as_bytes(std::span(recipe)));
  key = hash_bytes(std::as_bytes(phase.map->texels()), key);
  key = hash_bytes(std::as_bytes(std::span(phase.symmetry.operators())), key);
  const std::vector<std::byte> bytes = remember(key, [&] {
    ByteWriter writer;
    writer.put_all<SymmetryOp>(search_self_matches(engine, phase));
    return writer.bytes;
  });

  // If r is a pseudo-symmetry, then so are r s and r^-1 s for each true symmetry s.
  std::vector<SymmetryOp> rotations(1);
  const auto add_family = [&](const SymmetryOp& rotation) {
    for (const SymmetryOp& either : {rotation, inverse(rotation)}) {
      for (const Quaternion& q : phase.symmetry.operators()) {
        const SymmetryOp variant = either * SymmetryOp{q};
        if (!is_among(phase.symmetry, rotations, variant, policy::same_peak_radians))
          rotations.push_back(variant);
      }
    }
  };
  for (const SymmetryOp& rotation : ByteReader(bytes).take_all<SymmetryOp>()) {
    if (rotations.size() <= most_found) add_family(rotation);
  }
  for (const SymmetryOp& rotation : listed) add_family(rotation);
  rotations.erase(rotations.begin());
  return rotations;
}

}  // namespace kikudex
