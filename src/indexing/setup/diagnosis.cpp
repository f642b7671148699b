#include "indexing/setup/diagnosis.hpp"

#include <fmt/format.h>
#include <cmath>

#include "core/text.hpp"

namespace kikudex {
namespace {

using Kind = Fault::Kind;

bool exceeds(size_t part, double share, size_t whole) {
  return static_cast<double>(part) > share * static_cast<double>(whole);
}

std::string points_text(size_t part, size_t whole) {
  return fmt::format("{} {} ({})", with_commas(part), part == 1 ? "point" : "points",
                     percentage(part, whole));
}

void doubt_indexed_points(const MapEvidence& map, Diagnosis& faults) {
  const size_t indexed = map.tried - map.unusable - map.chance - map.unknown;
  if (indexed >= policy::least_points_for_lone &&
      exceeds(map.lone, policy::most_lone_share, indexed)) {
    faults.push_back(
        {Kind::lone_points,
         fmt::format(
             "{} of the indexed points agree with none of their neighbours. Unless the grains are "
             "about as small as the step, the set-up or the map's shape is wrong",
             percentage(map.lone, indexed))});
  }
  for (const auto& [close, rival] :
       {std::pair{map.close_phases, "phase"}, {map.close_orientations, "orientation"}}) {
    if (!exceeds(close, policy::notable_share, indexed)) continue;
    faults.push_back({Kind::close_rivals,
                      fmt::format("at {} of the indexed points another {} has a score within {} of "
                                  "the best, so the choice between them is uncertain",
                                  percentage(close, indexed), rival, policy::close_margin)});
  }
  if (indexed > 0 && !map.judged) {
    faults.push_back({Kind::not_judged,
                      "no point was judged against chance, because that needs a master pattern for "
                      "every phase. A pattern without bands therefore counts as indexed"});
  }
}

}  // namespace

Diagnosis diagnose_map(const MapEvidence& map) {
  Diagnosis faults;
  if (exceeds(map.unknown, policy::notable_unknown_share, map.tried)) {
    faults.push_back(
        {Kind::unknown_phase, points_text(map.unknown, map.tried) +
                                  " had bands that no listed phase explains, and got phase -1. If "
                                  "they form grains, add the missing phase"});
  }
  // When nearly all points fail, the few others are chance matches, and say nothing.
  if (!exceeds(map.chance + map.unknown, policy::hiding_share, map.tried))
    doubt_indexed_points(map, faults);
  if (exceeds(map.chance, policy::main_share, map.tried - map.unusable)) {
    faults.push_back({Kind::most_at_chance,
                      fmt::format("most patterns match no better than chance: {}. Either they have "
                                  "no bands, or the pattern centre, the tilts or the phases are "
                                  "wrong; `kikudex check` looks for the cause",
                                  points_text(map.chance, map.tried))});
  } else if (exceeds(map.chance, policy::notable_share, map.tried)) {
    faults.push_back(
        {Kind::some_at_chance,
         points_text(map.chance, map.tried) +
             " matched no better than chance. That is usual for pores, resin and heavy "
             "deformation"});
  }
  if (map.unusable > 0) {
    faults.push_back(
        {Kind::unusable_patterns, points_text(map.unusable, map.tried) +
                                      " had no usable pattern: it was missing, constant, "
                                      "saturated or not finite. They get phase -1"});
  }
  return faults;
}

}  // namespace kikudex
