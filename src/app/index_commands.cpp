#include <fmt/format.h>

#include "app/commands.hpp"
#include "app/terminal.hpp"
#include "core/text.hpp"
#include "workflow/demo.hpp"
#include "workflow/jobs.hpp"

namespace kikudex {
namespace {

void print_summary(const IndexSummary& summary) {
  const auto points = static_cast<double>(summary.points);
  const auto print_share = [&](size_t count, std::string_view what) {
    fmt::print("  {:>13}  {:5.1f}%  {}\n", with_commas(count),
               100 * static_cast<double>(count) / points, what);
  };
  fmt::print("Searched {} points in {} ({:.1f} a second)\n", with_commas(summary.points),
             format_duration(summary.seconds), points / summary.seconds);
  for (const IndexSummary::Phase& phase : summary.phases) print_share(phase.points, phase.name);
  if (summary.chance_points > 0) print_share(summary.chance_points, "no better than chance");
  if (summary.unusable_points > 0) print_share(summary.unusable_points, "no usable pattern");
  if (summary.unusable_points + summary.chance_points < summary.points) {
    const auto [exhaustive, compressed, neighbour] = summary.indexed_by_source;
    fmt::print("Settled by  compressed search {}, neighbours {}, exhaustive search {}\n",
               with_commas(compressed), with_commas(neighbour), with_commas(exhaustive));
    fmt::print("Mean score  {:.3f}, at {} pixels\n", summary.mean_score,
               to_string(summary.pattern_shape));
  }
  fmt::print("Dictionary  {} entries\n", with_commas(summary.entries));
  fmt::print("Device      {}, {} thread{}\n", summary.device, summary.threads,
             summary.threads == 1 ? "" : "s");
  fmt::print("Result      {}\n", summary.output.string());
}

void print_demo(const DemoSummary& demo) {
  print_summary(demo.index);
  fmt::print("Config      {}\n", demo.config.string());
  fmt::print(
      "Error against the truth at a correlation of {}: median {:.2f} deg, worst {:.2f} deg\n",
      demo.correlation, demo.median_error_deg, demo.worst_error_deg);
}

void run_index(const Arguments& arguments, Monitor& monitor) {
  const IndexSummary summary = index_scan(config_of(arguments), arguments.overwrite(), monitor);
  if (!arguments.quiet()) print_summary(summary);
}

}  // namespace

std::vector<Command> index_commands() {
  return {
      {"demo",
       "Make a noisy scan, index it, and print the error",
       "first-try",
       {{"DIR", Option::Count::optional, "The folder for its files; default: kikudex-demo"},
        overwrite_option()},
       [](const Arguments& arguments, Monitor& monitor) {
         print_demo(
             run_demo(arguments.text("DIR", "kikudex-demo"), arguments.overwrite(), monitor));
       }},
      {"index",
       "Index a scan",
       "steel.toml --set search.keep=10",
       {config_option(), set_option(), overwrite_option()},
       run_index},
  };
}

}  // namespace kikudex
