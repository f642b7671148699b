#include "core/root_finder.hpp"

#include <array>
#include <cmath>
#include <cstddef>
#include <stdexcept>

namespace kikudex {

double find_root(const std::function<double(double)>& f, double low, double high, double tolerance,
                 int max_steps) {
  std::array end{low, high};
  std::array value{f(low), f(high)};
  if (value[0] == 0) return low;
  if (value[1] == 0) return high;
  if (!(value[0] < 0 && value[1] > 0) && !(value[0] > 0 && value[1] < 0)) {
    throw std::invalid_argument("find_root: the function has the same sign at both ends");
  }
  double root = (low + high) / 2;
  std::size_t last_replaced = end.size();
  for (int step = 0; step < max_steps && std::abs(end[1] - end[0]) > tolerance; ++step) {
    root = (value[0] * end[1] - value[1] * end[0]) / (value[0] - value[1]);
    const double at_root = f(root);
    if (at_root == 0) break;
    const std::size_t replaced = (at_root < 0) == (value[0] < 0) ? 0 : 1;
    end[replaced] = root;
    value[replaced] = at_root;
    // Plain false position would creep up from one side and never move the other end.
    if (replaced == last_replaced) value[1 - replaced] /= 2;
    last_replaced = replaced;
  }
  return root;
}

}  // namespace kikudex
