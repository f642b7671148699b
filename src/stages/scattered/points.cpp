#include "stages/scattered/points.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

namespace kikudex {

std::vector<StageKey> ScatteredPoints::keys() {
  return {required_key("points", "x and y of each point, as (points, 2)"),
          required_key("radius", "how far neighbours reach, such as 1.5 steps"),
          {"normalization", R"("local", exact for linear fields, or "interior")", "local"}};
}

ScatteredPoints::ScatteredPoints(const StageSetup& setup)
    : places_(setup.array("points")), radius_(setup["radius"].number(1e-30, 1e30)) {
  if (places_.shape.size() != 2 || places_.shape[1] != 2) {
    setup["points"].fail(fmt::format("is {}; it must have a row of x and y for each point",
                                     extents_text(places_.shape)));
  }
  if (!std::ranges::all_of(places_.values,
                           [&](float value) { return std::abs(value) < 1e15 * radius_; })) {
    setup["points"].fail(
        "holds a value that is not finite, or is too large compared with the radius");
  }
  constexpr size_t most_in_a_cell = 50;
  for (size_t point = 0; point < size(); ++point) {
    std::vector<size_t>& members = cells_[cell_of(point)];
    members.push_back(point);
    if (members.size() > most_in_a_cell) {
      setup["radius"].fail("includes too many points; try 1.5 times the step between them");
    }
  }
  double heaviest = 0;
  for (size_t point = 0; point < size(); ++point) {
    double total = 0;
    for (const Term& offset : neighbours(point)) total += weight(offset);
    heaviest = std::max(heaviest, total);
  }
  if (heaviest == 0)
    setup["radius"].fail("reaches no neighbour; try 1.5 times the step between points");
  if (setup["normalization"].choice<int>({"local", "interior"}) == 1) interior_weight_ = heaviest;
}

std::vector<ScatteredPoints::Term> ScatteredPoints::gradient(
    size_t point, const std::function<bool(size_t)>& accept) const {
  std::vector<Term> terms = neighbours(point);
  std::erase_if(terms, [&](const Term& term) { return !accept(term.point); });
  double xx = 0, xy = 0, yy = 0;
  for (Term& term : terms) {
    const double factor = weight(term) / (term.x * term.x + term.y * term.y);
    xx += factor * term.x * term.x, xy += factor * term.x * term.y, yy += factor * term.y * term.y;
    term.x *= factor, term.y *= factor;
  }
  if (interior_weight_ > 0) xx = yy = interior_weight_ / 2, xy = 0;
  const double determinant = xx * yy - xy * xy;
  if (determinant <= 1e-6 * (xx + yy) * (xx + yy)) return {};  // The neighbours lie on one line.
  for (Term& term : terms) {
    term = {term.point, (yy * term.x - xy * term.y) / determinant,
            (xx * term.y - xy * term.x) / determinant};
  }
  return terms;
}

ScatteredPoints::Cell ScatteredPoints::cell_of(size_t point) const {
  return {static_cast<std::int64_t>(std::floor(places_.values[2 * point] / radius_)),
          static_cast<std::int64_t>(std::floor(places_.values[2 * point + 1] / radius_))};
}

std::vector<ScatteredPoints::Term> ScatteredPoints::neighbours(size_t point) const {
  const auto apart = [&](size_t other, size_t axis) {
    return double{places_.values[2 * other + axis]} - places_.values[2 * point + axis];
  };
  const Cell home = cell_of(point);
  std::vector<Term> found;
  for (int around = 0; around < 9; ++around) {
    const auto cell = cells_.find({home.first + around % 3 - 1, home.second + around / 3 - 1});
    if (cell == cells_.end()) continue;
    for (const size_t other : cell->second) {
      const Term offset{other, apart(other, 0), apart(other, 1)};
      if ((offset.x != 0 || offset.y != 0) && weight(offset) > 0) found.push_back(offset);
    }
  }
  return found;
}

double ScatteredPoints::weight(const Term& offset) const {
  return radius_ / std::sqrt(offset.x * offset.x + offset.y * offset.y) - 1;
}

}  // namespace kikudex
