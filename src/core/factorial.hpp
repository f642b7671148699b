#pragma once

#include <cmath>
#include <stdexcept>

namespace kikudex {

/// Exact up to 22!, and infinite beyond 170!. Throws std::invalid_argument below 0.
inline double factorial(int n) {
  if (n < 0) throw std::invalid_argument("a negative number has no factorial");
  if (n > 22) return std::tgamma(n + 1.0);
  double product = 1;
  for (int factor = 2; factor <= n; ++factor) product *= factor;
  return product;
}

}  // namespace kikudex
