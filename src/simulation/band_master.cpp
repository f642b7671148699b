#include "simulation/band_master.hpp"

#include <cmath>

namespace kikudex {
namespace {

constexpr double nickel_cell_angstrom = 3.524;
constexpr double wavelength_angstrom = 0.08588;  // Of an electron at 20 kV.

struct Band {
  Vector3 normal;
  double bragg_sine = 0;
  double strength = 0;
};

/// One band for each pair of opposite reflections of a face-centred cubic cell, up to {422}.
std::vector<Band> nickel_bands() {
  std::vector<Band> bands;
  for (int code = 9 * 9 * 9 / 2 + 1; code < 9 * 9 * 9; ++code) {
    const int h = code / 81 - 4, k = code / 9 % 9 - 4, l = code % 9 - 4;
    const int square = h * h + k * k + l * l;
    if ((h + k) % 2 != 0 || (k + l) % 2 != 0 || square > 24) continue;
    bands.push_back({normalized(Vector3{1.0 * h, 1.0 * k, 1.0 * l}),
                     wavelength_angstrom * std::sqrt(square) / (2 * nickel_cell_angstrom),
                     1.0 / square});
  }
  return bands;
}

/// Bright between the Bragg angles, with a dark line just outside; `offset` is in Bragg angles.
double band_profile(double offset) {
  if (offset > 3) return 0;
  const double from_line = (offset - 1.3) / 0.35;
  return 1 / (1 + std::exp(8 * (offset - 1))) - 0.6 * std::exp(-from_line * from_line);
}

}  // namespace

MasterPattern nickel_band_master(size_t side) {
  MasterPattern master;
  master.structure.space_group = 225;
  master.structure.lengths_angstrom.fill(nickel_cell_angstrom);
  master.structure.sites = {{28, {0, 0, 0}, 1, 0.35}};
  master.energies = {20, 20};
  master.side = side;
  master.intensity.resize(2 * side * side);
  const std::vector<Band> bands = nickel_bands();
  for (size_t texel = 0; texel < side * side; ++texel) {
    const Vector3 direction = lambert_direction(texel / side, texel % side, side);
    double sum = 1;
    for (const Band& band : bands) {
      sum += band.strength * band_profile(std::abs(dot(band.normal, direction)) / band.bragg_sine);
    }
    // The crystal has a mirror across the equator.
    master.intensity[texel] = master.intensity[side * side + texel] = static_cast<float>(sum);
  }
  return master;
}

}  // namespace kikudex
