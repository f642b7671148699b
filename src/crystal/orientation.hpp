#pragma once

#include "core/quaternion.hpp"

namespace kikudex {

struct Sample;  // Frame tags; docs/conventions.md defines the frames.
struct Crystal;

/// Re-expresses a vector given in frame From in frame To: v_to = q v_from q*.
template <class To, class From>
struct Rotation {
  Quaternion q;
};

template <class To, class Via, class From>
Rotation<To, From> operator*(const Rotation<To, Via>& a, const Rotation<Via, From>& b) {
  return {a.q * b.q};
}

template <class To, class From>
Rotation<From, To> inverse(const Rotation<To, From>& rotation) {
  return {conjugate(rotation.q)};
}

using Orientation = Rotation<Crystal, Sample>;  ///< Bunge's g.
using SymmetryOp = Rotation<Crystal, Crystal>;  ///< Hence it can only multiply on the left.

/// Bunge's phi1, Phi and phi2.
template <class Real>
struct BasicEulerRadians {
  Real phi1 = 0;
  Real big_phi = 0;
  Real phi2 = 0;
};
using EulerRadians = BasicEulerRadians<double>;
/// The form in which a dictionary's millions of orientations are kept, and stored.
using PackedEuler = BasicEulerRadians<float>;

Orientation from_euler(const EulerRadians& angles);
Orientation unpack(const PackedEuler& angles);

/// phi1 and phi2 in [0, 2 pi), Phi in [0, pi]. Where only their sum or difference counts, phi2 is
/// 0.
EulerRadians to_euler(const Orientation& orientation);
PackedEuler pack(const Orientation& orientation);

}  // namespace kikudex
