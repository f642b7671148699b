#include "indexing/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "indexing/unit_rows.hpp"
#include "scan/results.hpp"

namespace kikudex {
namespace {

constexpr size_t tile_bytes = size_t{64} << 20;
constexpr size_t chunk_bytes = size_t{16} << 20;
constexpr double program_bytes = 100e6;  // Code, libraries and what is too small to count.
constexpr double packing_bytes = 24e6;   // oneDNN's and the allocator's, for each thread.
constexpr double pass_seconds = 300;
constexpr double thread_flops = 80e9;

size_t row_bytes(const Preparation& run) { return run.mask.count() * sizeof(float); }

size_t result_bytes(const Preparation& run) {
  return sizeof(PointResult) + 2 * sizeof(size_t) + run.settings.keep * sizeof(Match);
}

/// A chunk or a batch of rows, their scores, the images on their way there, and the clusters.
double thread_bytes(const Preparation& run, const SearchPlan& plan) {
  const Shape raw = run.patterns.shape();
  const size_t rows = std::max(plan.chunk_entries, plan.batch_patterns) * row_bytes(run);
  const size_t others = plan.batch_patterns * plan.chunk_entries * sizeof(float) +
                        4 * images_per_step(raw) * raw.size() * sizeof(float) +
                        3 * plan.batch_patterns * run.settings.keep * sizeof(Candidate);
  return packing_bytes + run.backend.costs().pattern_copies * static_cast<double>(rows) +
         static_cast<double>(others);
}

}  // namespace

size_t tile_points(const Preparation& run) {
  return std::clamp<size_t>(tile_bytes / (row_bytes(run) + 4 * result_bytes(run)), 1, 4096);
}

SearchPlan plan_search(const Preparation& run, const Block& region, const Resources& resources) {
  SearchPlan plan;
  const Shape tile = compact_shape(tile_points(run), region.shape);
  plan.batch_patterns = std::min<size_t>(tile.size(), 1024);
  // Several chunks for each thread, so that all stay busy until the pass ends.
  const size_t shared_out = round_up(divide_up(run.dictionary.size(), 8 * resources.threads), 128);
  plan.chunk_entries =
      std::clamp<size_t>(std::min(chunk_bytes / row_bytes(run), shared_out), 1, 1024);
  if (plan.chunk_entries > 128) plan.chunk_entries -= plan.chunk_entries % 128;

  const BackendCosts costs = run.backend.costs();
  const auto threads = static_cast<double>(resources.threads);
  const auto row = static_cast<double>(row_bytes(run));
  // The join holds a row of tiles, and again while it writes them.
  const size_t joined = 2 * tile.rows * region.shape.columns * result_bytes(run);
  const double fixed =
      program_bytes + costs.fixed_bytes + threads * thread_bytes(run, plan) +
      static_cast<double>(run.dictionary.bytes() + run.patterns.cache_bytes() + joined);
  // The next pass is loaded while this one is searched.
  const double each = (costs.pattern_copies + 1) * row + 4 * static_cast<double>(result_bytes(run));
  const double least = fixed + each * static_cast<double>(tile.size());
  if (least > resources.memory_bytes) {
    throw InputError(fmt::format(
        "this search needs {:.2f} GiB on {} threads, but compute.memory_gib allows {:.2f}; raise "
        "it, lower compute.threads or search.cubochoric_steps, or add a 'bin' stage",
        std::ceil(100 * least / bytes_per_gib) / 100, resources.threads,
        resources.memory_bytes / bytes_per_gib));
  }

  const double flops = costs.device_flops > 0 ? costs.device_flops : threads * thread_flops;
  const double flops_each = 2 * static_cast<double>(run.mask.count() * run.dictionary.size());
  double patterns =
      std::min((resources.memory_bytes - fixed) / each, pass_seconds * flops / flops_each);
  if (costs.held_bytes > 0) patterns = std::min(patterns, costs.held_bytes / row);
  plan.pass_patterns = static_cast<size_t>(patterns);
  return plan;
}

}  // namespace kikudex
