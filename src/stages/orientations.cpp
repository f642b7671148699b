// Stages for images in which each row holds Bunge's three angles, in radians, or NaN.

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <limits>
#include "crystal/symmetry.hpp"
#include "stages/scattered/points.hpp"

namespace kikudex {

namespace {

constexpr float no_value = std::numeric_limits<float>::quiet_NaN();

Symmetry read_symmetry(const StageSetup& setup) {
  if (setup.in.channels != 1 || setup.in.plane.columns != 3)
    setup.misfit("takes rows of 3 Euler angles");
  return Symmetry::of_space_group(static_cast<int>(setup["space_group"].whole_number(1, 230)));
}

std::vector<Orientation> orientations_in(Backend& backend, const Buffer& images) {
  const std::vector<float> angles = backend.download(images);
  std::vector<Orientation> orientations(angles.size() / 3);
  for (size_t i = 0; i < orientations.size(); ++i) {
    orientations[i] = unpack({angles[3 * i], angles[3 * i + 1], angles[3 * i + 2]});
  }
  return orientations;
}

bool is_known(const Orientation& orientation) { return std::isfinite(norm(orientation.q)); }

Stage make_mean_orientation(StageSetup& setup) {
  const Symmetry symmetry = read_symmetry(setup);
  const size_t samples = setup.in.plane.rows;
  setup.gives({1, {1, 4}});
  return {[=](const Pass& pass, Buffer& x) {
    const std::vector<Orientation> all = orientations_in(pass.backend, x);
    const Shape shape{all.size() / samples, samples};
    VmfProblem problem{Matrix<Quaternion>(shape), Matrix<float>(shape), symmetry.operators()};
    for (size_t i = 0; i < all.size(); ++i) {
      if (!is_known(all[i])) continue;
      problem.samples.values()[i] = all[i].q;
      problem.weights.values()[i] = 1;
    }
    const std::vector<VmfFit> fits = pass.backend.fit_vmf(problem);
    Matrix<float> rows({shape.rows, 4}, no_value);
    for (size_t i = 0; i < fits.size(); ++i) {
      if (!std::isfinite(fits[i].log_likelihood)) continue;
      const PackedEuler mean = pack(symmetry.reduce({fits[i].mean}));
      std::ranges::copy(
          std::array{mean.phi1, mean.big_phi, mean.phi2, static_cast<float>(fits[i].kappa)},
          rows.row(i).begin());
    }
    x = pass.backend.upload_rows(rows);
  }};
}

/// The smallest rotation that takes one lattice to the other, as a rotation vector in the sample
/// frame.
Vector3 lattice_rotation(const Symmetry& symmetry, const Orientation& from, const Orientation& to) {
  const Quaternion in_crystal = conjugate(symmetry.reduce({to.q * conjugate(from.q)}).q);
  const Vector3 axis{in_crystal.x, in_crystal.y, in_crystal.z};
  const double sine = std::sqrt(dot(axis, axis));
  const double factor = sine > 0 ? rotation_radians(in_crystal) / sine : 0;
  return rotate(conjugate(from.q), {factor * axis[0], factor * axis[1], factor * axis[2]});
}

Stage make_lattice_curvature(StageSetup& setup) {
  const Symmetry symmetry = read_symmetry(setup);
  const auto points = std::make_shared<const ScatteredPoints>(setup);
  const size_t count = points->size();
  if (setup.in.plane.rows != count) setup.misfit(fmt::format("has {} points", count));
  const double limit = to_radians(setup["threshold_deg"].number(0, 30));
  setup.gives({1, {count, 6}});
  return {[=](const Pass& pass, Buffer& x) {
    const std::vector<Orientation> all = orientations_in(pass.backend, x);
    Matrix<float> rows({all.size(), 6}, no_value);
    for (size_t i = 0; i < all.size(); ++i) {
      if (!is_known(all[i])) continue;
      const Orientation* map = &all[i - i % count];
      const auto terms = points->gradient(i % count, [&](size_t other) {
        return is_known(map[other]) && symmetry.within(all[i], map[other], limit);
      });
      if (!terms.empty()) std::ranges::fill(rows.row(i), 0.0F);
      for (const ScatteredPoints::Term& term : terms) {
        const Vector3 rotation = lattice_rotation(symmetry, all[i], map[term.point]);
        for (size_t axis = 0; axis < 3; ++axis) {
          rows(i, axis) += static_cast<float>(term.x * rotation[axis]);
          rows(i, 3 + axis) += static_cast<float>(term.y * rotation[axis]);
        }
      }
    }
    x = pass.backend.upload_rows(rows);
  }};
}

StageKey space_group_key() { return required_key("space_group", "its number, from 1 to 230"); }

std::vector<StageKey> curvature_keys() {
  std::vector<StageKey> keys = ScatteredPoints::keys();
  keys.push_back(space_group_key());
  keys.push_back(
      {"threshold_deg", "a neighbour with a larger misorientation belongs to another grain", 5.0});
  return keys;
}

}  // namespace

std::vector<StageKind> orientation_stages() {
  return {

      {"mean_orientation",
       "Of rows of Euler angles: the von Mises-Fisher mean's angles, and kappa",
       {space_group_key()},
       make_mean_orientation},
      {"lattice_curvature",
       "Of rows of Euler angles: the lattice rotation per unit length along x, then y",
       curvature_keys(), make_lattice_curvature},

  };
}

}  // namespace kikudex
