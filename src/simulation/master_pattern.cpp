#include "simulation/master_pattern.hpp"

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

}  // namespace kikudex
