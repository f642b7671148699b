#include <fmt/format.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif
#include "app/commands.hpp"
#include "core/text.hpp"
#include "jobs/stage_jobs.hpp"
#include "stages/catalogue.hpp"

namespace kikudex {

namespace {

StageJob stage_job(const Arguments& arguments, const std::string& name) {
#ifdef __GLIBC__
  // Each batch frees the memory that the next one needs. Returning it to the system in between
  // would cost a quarter of the time.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
  return {arguments.text(name), arguments.all("--set"), arguments.overwrite()};
}

void run_run(const Arguments& arguments, Monitor& monitor) {
  const RunSummary summary = run_stages(stage_job(arguments, "PIPELINE"), monitor);
  if (arguments.quiet()) return;
  fmt::print("Wrote {} image{} of {} to {}\n", with_commas(summary.stack.count),
             summary.stack.count == 1 ? "" : "s", to_string(summary.stack.image),
             summary.output.string());
}

void run_train(const Arguments& arguments, Monitor& monitor) {
  const TrainSummary summary = train_stages(stage_job(arguments, "CONFIG"), monitor);
  if (arguments.quiet()) return;
  fmt::print("Error    {:.4g} before, {:.4g} after (mean square, on a sample of the input)\n",
             summary.first_error, summary.last_error);
  for (const std::string& setting : summary.found) fmt::print("Found    {}\n", setting);
  fmt::print("Network  {}\n", summary.output.string());
}

}  // namespace

std::vector<Command> stage_commands() {
  return {
      {"run",
       "Apply image-processing stages to a stack, a scan or an image",
       "edges.toml --set input.file=scan.h5",
       {{"PIPELINE", Option::Count::required, "A TOML file"}, set_option(), overwrite_option()},
       run_run},
      {"train",
       "Find the weights or settings of stages from examples",
       "denoiser.toml --set train.steps=5000",
       {config_option(), set_option(), overwrite_option()},
       run_train},
      {"stages",
       "List the stages and their parameters",
       "",
       {},
       [](const Arguments&, Monitor&) { fmt::print("{}", describe_stages()); }},
  };
}

}  // namespace kikudex
