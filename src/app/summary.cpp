#include "app/summary.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "app/terminal.hpp"
#include "core/text.hpp"

namespace kikudex {

void print_summary(const IndexSummary& summary) {
  if (summary.was_complete) return fmt::print("{} is complete already\n", summary.output.string());
  const auto print_share = [&](size_t count, std::string_view what) {
    fmt::print(
        "  {:>13}  {:5.1f}%  {}\n", with_commas(count),
        100 * static_cast<double>(count) / static_cast<double>(std::max<size_t>(summary.points, 1)),
        what);
  };
  if (summary.searched_points > 0) {
    fmt::print("Searched {} points in {} ({:.1f} a second)\n", with_commas(summary.searched_points),
               format_duration(summary.seconds),
               static_cast<double>(summary.searched_points) / summary.seconds);
  } else {
    fmt::print("Joined {} points in {}\n", with_commas(summary.points),
               format_duration(summary.seconds));
  }
  for (const IndexSummary::Phase& phase : summary.phases) print_share(phase.points, phase.name);
  if (summary.unknown_points > 0)
    print_share(summary.unknown_points, "unknown phase: bands that no listed phase explains");
  if (summary.chance_points > 0) print_share(summary.chance_points, "no better than chance");
  if (summary.unusable_points > 0) print_share(summary.unusable_points, "no usable pattern");
  if (summary.left_out_points > 0) print_share(summary.left_out_points, "left out");
  if (summary.indexed_points() > 0) {
    const auto [deep, quick, neighbour, start] = summary.indexed_by_source;
    fmt::print("Found by    {}quick search {}, neighbours {}, deep or exhaustive search {}\n",
               start > 0 ? fmt::format("their starts {}, ", with_commas(start)) : "",
               with_commas(quick), with_commas(neighbour), with_commas(deep));
    fmt::print("Mean score  {:.3f}, at {} pixels\n", summary.mean_score,
               to_string(summary.pattern_shape));
  }
  if (summary.grains > 0) fmt::print("Grains      {}\n", with_commas(summary.grains));
  fmt::print("Dictionary  {} entries\n", with_commas(summary.entries));
  if (summary.threads > 0) {
    fmt::print("Device      {}, {} thread{}{}\n", summary.device, summary.threads,
               summary.threads == 1 ? "" : "s",
               summary.ranks > 1 ? fmt::format(", on each of {} ranks", summary.ranks) : "");
  }
  fmt::print("Result      {}\n", summary.output.string());
}

void add_summary_facts(Parameters& facts, const IndexSummary& summary) {
  const auto whole = [](size_t count) { return static_cast<std::int64_t>(count); };
  facts.get("result", summary.output.string());
  facts.set("exports", Parameters::list_of(summary.exports));
  for (const char* name : {"warnings", "fitted"})
    facts.set(name, Parameters::list_of(read_run_lines(summary.output, name)));
  facts.get("already_complete", summary.was_complete);
  if (summary.was_complete) return;
  facts.get("points", whole(summary.points));
  facts.get("indexed", whole(summary.indexed_points()));
  facts.get("no_better_than_chance", whole(summary.chance_points));
  facts.get("no_usable_pattern", whole(summary.unusable_points));
  facts.get("left_out", whole(summary.left_out_points));
  facts.get("unknown_phase", whole(summary.unknown_points));
  Parameters& phases = facts.get("phases", Parameters::List{});
  for (const IndexSummary::Phase& phase : summary.phases) {
    Parameters& item = phases.append(Parameters());
    item.get("name", phase.name);
    item.get("points", whole(phase.points));
  }
  facts.get("grains", whole(summary.grains));
  facts.get("mean_score", summary.indexed_points() > 0 ? summary.mean_score : double{NAN});
  facts.get("seconds", summary.seconds);
  facts.get("device", summary.device);
}

}  // namespace kikudex
