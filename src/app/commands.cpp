#include "app/commands.hpp"

#include <fmt/format.h>

#include <functional>

#include "app/terminal.hpp"
#include "core/resources.hpp"
#include "core/text.hpp"
#include "kernels/self_test.hpp"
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

/// Prints the verdict.
bool passes_self_test(const std::function<std::unique_ptr<Backend>()>& make) {
  std::fflush(stdout);
  try {
    self_test(*make());
  } catch (const RunError& error) {
    fmt::print("FAILED\n{}\n", error.what());
    return false;
  }
  fmt::print("self-test passed\n");
  return true;
}

void list_devices() {
  const Resources resources = available_resources();
  fmt::print("{}, {} threads, {:.1f} GiB: ", make_cpu_backend()->description(), resources.threads,
             resources.memory_bytes / bytes_per_gib);
  bool sound = passes_self_test(make_cpu_backend);
  const std::vector<OpenClDevice> devices = opencl_devices();
  if (devices.empty()) fmt::print("No OpenCL device; to use one, {}\n", opencl_advice());
  for (const OpenClDevice& device : devices) {
    fmt::print("OpenCL device {}: {} ({}), {}, {} compute units, {:.1f} GiB: ", device.number,
               device.name, device.platform, device.is_gpu ? "GPU" : "not a GPU",
               device.compute_units, device.memory_bytes / bytes_per_gib);
    sound &= passes_self_test([&] { return make_opencl_backend(device); });
  }
  const std::optional<OpenClDevice> chosen = choose_device({}, devices);
  fmt::print("compute.backend = \"auto\" takes {}\n", chosen ? chosen->name : "the CPU");
  if (!sound) throw RunError("a device failed its self-test; update its driver, or use another");
}

}  // namespace

void run_command(const Arguments& arguments) {
  Terminal terminal(arguments.quiet);
  const auto config = [&] { return load_config(arguments.config, arguments.assignments); };
  const auto write_patterns = [&](auto job) {
    const WrittenPatterns written = job(config(), arguments.output, arguments.overwrite, terminal);
    if (arguments.quiet) return;
    fmt::print("Wrote {} patterns of {} pixels to {}\n", with_commas(written.count),
               to_string(written.shape), arguments.output);
  };
  switch (arguments.command) {
    case Command::index:
      if (const IndexSummary summary = index_scan(config(), arguments.overwrite, terminal);
          !arguments.quiet) {
        print_summary(summary);
      }
      break;
    case Command::dictionary:
      write_patterns(write_dictionary);
      break;
    case Command::simulate:
      write_patterns(simulate_scan);
      break;
    case Command::devices:
      list_devices();
      break;
    case Command::demo:
      print_demo(run_demo(arguments.output, arguments.overwrite, terminal));
      break;
  }
}

}  // namespace kikudex
