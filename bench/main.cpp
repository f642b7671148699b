// Usage: kikudex_bench [kernels] [runs] [accuracy] [masters] [stages] [MASTER.h5]
// All parts by default, on the built-in nickel. docs/performance.md gives the method.

#include <fmt/format.h>

#include <set>

#include "kernels/devices.hpp"
#include "meter.hpp"

namespace kikudex {
namespace {

void run_bench(const std::vector<std::string>& arguments) {
  const std::set<std::string> all{"kernels", "runs", "accuracy", "masters", "stages"};
  std::set<std::string> parts;
  Meter meter;
  std::filesystem::path master;
  for (const std::string& argument : arguments) {
    if (all.contains(argument)) {
      parts.insert(argument);
    } else {
      master = argument;
    }
  }
  if (parts.empty()) parts = all;

  meter.measure_floor();
  fmt::print("{}, {} threads; patterns of {}\nGEMM floor: {:.1f} patterns/s, {:.0f} GFLOP/s\n\n",
             make_cpu_backend()->description(), meter.pool.size(), to_string(bench_detector.shape),
             meter.floor, meter.floor * 2 * bench_pixels * floor_entries / 1e9);
  if (parts.contains("kernels") || parts.contains("runs"))
    fmt::print("{:>77}{:>9}\n", "patterns/s", "x floor");
  if (parts.contains("kernels")) time_kernels(meter);
  if (parts.contains("runs")) time_whole_runs(meter, master);
  if (parts.contains("accuracy")) measure_accuracy(master);
  if (parts.contains("masters")) time_masters(meter);
  if (parts.contains("stages")) time_general_stages();
}

}  // namespace
}  // namespace kikudex

int main(int argc, char** argv) {
  try {
    kikudex::run_bench({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
