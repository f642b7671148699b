#include "workflow/calibrate_job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <utility>
#include "io/output_file.hpp"
#include "io/toml_edit.hpp"
#include "workflow/config_rewrite.hpp"
#include "workflow/run_setup.hpp"
#include "workflow/scan_setup.hpp"

namespace kikudex {

namespace {

/// Turns a scan file's list of centres into the gradient that comes closest, as a config can hold
/// only that.
void flatten_variation(Masters& masters, const Grid& grid) {
  if (!masters.variation.deviations) return;
  // On a full grid, rows and columns from the centre are uncorrelated.
  std::array<Vector3, 2> moments{};
  std::array<double, 2> squares{};
  for (size_t point = 0; point < std::min(grid.size(), masters.variation.deviations->size());
       ++point) {
    if (grid.is_hole(point)) continue;
    const std::array<double, 2> steps = steps_from_centre(grid, point);
    const Vector3 change = masters.pc_at(grid, point) - masters.detector.pc;
    for (size_t axis = 0; axis < 2; ++axis) {
      squares[axis] += steps[axis] * steps[axis];
      for (size_t i = 0; i < 3; ++i) moments[axis][i] += steps[axis] * change[i];
    }
  }
  masters.variation = {{scaled(moments[0], 1 / std::max(squares[0], 1e-9)),
                        scaled(moments[1], 1 / std::max(squares[1], 1e-9))},
                       nullptr};
}

}  // namespace

std::string format_pc(const PatternCentre& pc) {
  return fmt::format("[{:.4f}, {:.4f}, {:.4f}]", pc.x, pc.y, pc.z);
}

std::string format_gradient(const std::array<Vector3, 2>& gradient) {
  return fmt::format("[[{:.3e}], [{:.3e}]]", fmt::join(gradient[0], ", "),
                     fmt::join(gradient[1], ", "));
}

Calibration calibrate_config(const std::filesystem::path& file,
                             std::span<const std::string> assignments,
                             const std::filesystem::path& new_file, bool overwrite,
                             Monitor& monitor) {
  Config given = load_config(file, assignments);
  std::vector<std::filesystem::path> inputs = given.inputs();
  std::erase(inputs, file);  // With --overwrite it may be brought up to date in place.
  OutputFile output(new_file, overwrite, inputs);
  RunSetup setup(std::move(given), monitor);
  Config& config = setup.work.config;
  check_output(new_file, overwrite, setup.work.scan.linked_files);
  std::string text = rewritten_config(file, assignments, config.tree, new_file);

  const bool has_start = known_pc(config, setup.work.scan).has_value();
  if (!has_start) setup.work.scan.pc = PatternCentre();
  Masters masters = setup.masters();
  flatten_variation(masters, setup.grid);
  Survey at_start;
  if (has_start) at_start = survey(QuickSearch(setup.run, masters, setup.remember()));
  std::optional<Calibration> found = calibrate(setup.run, masters, has_start ? &at_start : nullptr);
  if (!found) {
    throw RunError(
        "no pattern centre makes the patterns match clearly, so nothing was written. They may have "
        "no bands, or too faint ones, or be of another phase, or need scan.background; with any "
        "detector.pc, `kikudex check --image` shows them");
  }
  const Masters& fitted = found->fit.masters;
  if (is_suspiciously_low(fitted.detector)) monitor.warn(std::string(low_pc_warning));
  const auto set = [&](const char* key, const std::string& value) {
    set_in_toml(text, std::array<std::string, 2>{"detector", key}, value);
  };
  if (fitted.variation.any()) set("pc_gradient", format_gradient(fitted.variation.gradient));
  set("pc", format_pc(fitted.detector.pc));
  if (config.detector.pc_convention != PcConvention::bruker) set("pc_convention", "\"bruker\"");
  output.append(text);
  output.commit();
  return std::move(*found);
}

}  // namespace kikudex
