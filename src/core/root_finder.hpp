#pragma once

#include <functional>

namespace kikudex {

/// A root of f between low and high, by the Illinois method, to within `tolerance` or as near as
/// `max_steps` get. Throws std::invalid_argument if f has the same sign at both ends.
double find_root(const std::function<double(double)>& f, double low, double high, double tolerance,
                 int max_steps = 200);

}  // namespace kikudex
