#include <fmt/format.h>
#include <fmt/ranges.h>
#include "app/commands.hpp"
#include "app/terminal.hpp"

#include "jobs/calibrate_job.hpp"
#include "jobs/check/check_job.hpp"
#include "run/fit/fit_text.hpp"

namespace kikudex {

namespace {

void print_fact(std::string_view heading, const std::string& fact) {
  fmt::print("{:<17}{}\n", heading, fact);
}

void run_check(const Arguments& arguments, Monitor& monitor) {
  CheckRequest request{std::nullopt, arguments.text("--image"), arguments.overwrite()};
  if (arguments.has("--point"))
    request.point = arguments.pair("--point", ',', "ROW,COLUMN, counting from 0, as in 10,25");
  const CheckReport report = check_config(config_of(arguments), request, monitor);
  for (const auto& [heading, fact] : report.facts) print_fact(heading, fact);
  if (const std::optional<Forecast>& run = report.forecast) {
    print_fact("The whole run",
               fmt::format("about {}, in up to {:.2f} GiB", format_duration(run->seconds),
                           run->memory_bytes / bytes_per_gib));
  }
  for (const Fault& fault : report.faults) fmt::print("{}", describe_fault(fault));
  if (!report.faults.empty()) throw RunError("the check found a problem");
  if (!request.point)
    fmt::print(
        "\nThe set-up fits the patterns. The tilts cannot be checked from the patterns: a wrong "
        "tilt only rotates all orientations by the same angle.\n");
}

void run_calibrate(const Arguments& arguments, Monitor& monitor) {
  const std::string output = arguments.text("--output");
  const Calibration found = calibrate_config(arguments.text("CONFIG"), arguments.all("--set"),
                                             output, arguments.overwrite(), monitor);
  if (arguments.quiet()) return;
  const GeometryFit& fit = found.fit;
  print_fact("Patterns", fmt::format("{} of {} grains, at a mean score of {:.3f}",
                                     fit.anchors.size(), found.grains, fit.score));
  print_fact("Pattern centre",
             fmt::format("{}, in Bruker's convention", format_pc(fit.model.detector.pc)));
  print_fact("Standard errors", fmt::format("[{:.4f}]", fmt::join(fit.pc_error, ", ")));
  if (found.gradient_fitted) {
    print_fact("Gradient", format_gradient(fit.model.variation.gradient));
    print_fact("Standard errors", format_gradient(fit.gradient_error));
  } else {
    print_fact("Gradient", fit.model.variation.any() ? "as given; the patterns need no other"
                                                     : "too small to measure from the patterns");
  }
  print_fact("Config", output);
  fmt::print(
      "\nThe tilts were not fitted: patterns cannot show a wrong tilt, which only rotates all "
      "orientations by the same angle.\n");
}

}  // namespace

std::vector<Command> setup_commands() {
  return {
      {"check",
       "Index a sample of points, and check the set-up",
       "steel.toml --image patterns.png",
       {config_option(),
        set_option(),
        {"--point", Option::Count::optional, "Index only this point of the map", "ROW,COLUMN"},
        {"--image", Option::Count::optional,
         "Draw measured, processed and simulated patterns side by side", "FILE.png"},
        overwrite_option()},
       run_check},
      {"calibrate",
       "Fit the pattern centre, and write a copy of the config with the result",
       "steel.toml -o steel-fitted.toml",
       {config_option(), set_option(), output_option("The new config"), overwrite_option()},
       run_calibrate},
  };
}

}  // namespace kikudex
