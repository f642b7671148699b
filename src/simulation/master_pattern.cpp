#include "simulation/master_pattern.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace kikudex {

Vector3 lambert_direction(size_t row, size_t column, size_t side) {
  const double half = static_cast<double>(side - 1) / 2;
  const double across = static_cast<double>(column) / half - 1;
  const double down = static_cast<double>(row) / half - 1;
  const bool x_leads = std::abs(across) >= std::abs(down);
  const double lead = x_leads ? across : down;
  if (lead == 0) return {0, 0, 1};
  const double azimuth = std::numbers::pi / 4 * (x_leads ? down : across) / lead;
  const double planar = lead * std::sqrt(2 - lead * lead);
  const double along = planar * std::cos(azimuth);
  const double aside = planar * std::sin(azimuth);
  return {x_leads ? along : aside, x_leads ? aside : along, 1 - lead * lead};
}

Vector3 lambert_direction(size_t texel, size_t side) {
  Vector3 direction = lambert_direction(texel / side % side, texel % side, side);
  if (texel >= side * side) direction[2] = -direction[2];
  return direction;
}

void lambert_stencil(const Vector3& direction, size_t side,
                     const std::function<void(size_t, float)>& take) {
  const auto [x, y, z] = direction;
  const bool x_leads = std::abs(x) >= std::abs(y);
  const double lead =
      std::copysign(std::sqrt((x * x + y * y) / (1 + std::abs(z))), x_leads ? x : y);
  const double other =
      lead == 0 ? 0 : lead * 4 / std::numbers::pi * std::atan(x_leads ? y / x : x / y);
  const auto last = static_cast<double>(side - 1);
  const auto along = [last](double coordinate) {
    const double place = (coordinate + 1) / 2 * last, first = std::floor(place + 1e-6),
                 t = place - first;
    const std::array weights{t * (t * (2 - t) - 1) / 2, (t * t * (3 * t - 5) + 2) / 2,
                             t * (t * (4 - 3 * t) + 1) / 2, t * t * (t - 1) / 2};
    std::array<std::pair<size_t, double>, 4> taps;
    for (size_t i = 0; i < 4; ++i) {
      taps[i] = {static_cast<size_t>(std::clamp(first + static_cast<double>(i) - 1, 0.0, last)),
                 t < 1e-6 ? (i == 1 ? 1 : 0) : weights[i]};
    }
    return taps;
  };
  const size_t square = z < -1e-9 ? side * side : 0;
  const std::array columns = along(x_leads ? lead : other);
  for (const auto& [row, down] : along(x_leads ? other : lead)) {
    for (const auto& [column, across] : columns) {
      if (down * across != 0) take(square + row * side + column, static_cast<float>(down * across));
    }
  }
}

float lambert_value(std::span<const float> squares, size_t side, const Vector3& direction) {
  float sum = 0;
  lambert_stencil(direction, side,
                  [&](size_t texel, float weight) { sum += weight * squares[texel]; });
  return sum;
}

Matrix<float> stereographic(std::span<const float> squares, size_t side, bool southern,
                            float outside) {
  Matrix<float> image({side, side}, outside);
  const double half = static_cast<double>(side - 1) / 2;
  for (size_t row = 0; row < side; ++row) {
    for (size_t column = 0; column < side; ++column) {
      const double x = static_cast<double>(column) / half - 1,
                   y = static_cast<double>(row) / half - 1;
      const double z = 1 - x * x - y * y;
      if (z >= 0)
        image(row, column) =
            lambert_value(squares, side, normalized(Vector3{2 * x, 2 * y, southern ? -z : z}));
    }
  }
  return image;
}

}  // namespace kikudex
