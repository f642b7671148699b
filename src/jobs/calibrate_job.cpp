#include "jobs/calibrate_job.hpp"

#include <utility>
#include "config/config_rewrite.hpp"
#include "io/output_file.hpp"
#include "io/toml/edit.hpp"
#include "run/fit/fit_text.hpp"

#include "run/phase_loading.hpp"
#include "run/workspace.hpp"

namespace kikudex {

Calibration calibrate_set_up(const Workspace& work, std::span<const Phase> phases, Call& call) {
  Examination examined = examine_set_up(work, phases, call);
  std::optional<Calibration>& found = examined.calibration;
  for (const Fault& fault : examined.faults) {
    // With mirrored patterns, the new config would fit perfectly and give wrong orientations.
    if (!found || (fault.kind == Fault::Kind::mirrored && work.config().check))
      throw SetUpError("no pattern centre was fitted.\n" + describe_fault(fault));
    if (fault.kind == Fault::Kind::corrected_voltage ||
        (fault.stops() && fault.kind != Fault::Kind::pc_convention))
      call.monitor.warn(fault.cause);
  }
  if (!found) throw SetUpError("no sampled pattern is usable, so no pattern centre was fitted");
  return std::move(*found);
}

Calibration calibrate_config(const std::filesystem::path& file,
                             std::span<const std::string> assignments,
                             const std::filesystem::path& new_file, bool overwrite,
                             Monitor& monitor) {
  const Config given = load_config(file, assignments);
  std::vector<std::filesystem::path> inputs = given.inputs();
  std::erase(inputs, file);  // With --overwrite it may be brought up to date in place.
  OutputFile output(new_file, overwrite, inputs);
  const Workspace work = open_workspace(given, Purpose::calibrate, monitor);
  const Config& config = work.config();
  check_output(new_file, overwrite, work.file.linked_files);
  std::string text = rewritten_config(file, assignments, config.tree, new_file);
  Call call{monitor, kept_in_memory(cache_of(config.compute, monitor))};
  Calibration found = calibrate_set_up(work, prepare_masters(work, call), call);
  const PatternModel& fitted = found.fit.model;
  const auto set = [&](const char* key, const std::string& value) {
    set_in_toml(text, std::array<std::string, 2>{"detector", key}, value);
  };
  if (fitted.variation.any()) set("pc_gradient", format_gradient(fitted.variation.gradient));
  set("pc", format_pc(fitted.detector.pc));
  if (config.detector.pc_convention != PcConvention::bruker) set("pc_convention", "\"bruker\"");
  output.append(text);
  output.commit();
  return found;
}

}  // namespace kikudex
