#include "scan/results.hpp"

#include <algorithm>

namespace kikudex {

void Results::assign(size_t place, const Results& other, size_t other_place) {
  points[place] = other.points[other_place];
  std::ranges::copy(other.match_index.row(other_place), match_index.row(place).begin());
  std::ranges::copy(other.match_score.row(other_place), match_score.row(place).begin());
}

}  // namespace kikudex
