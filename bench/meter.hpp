#pragma once

#include <functional>
#include <string_view>

#include <filesystem>
#include "core/resources.hpp"
#include "core/thread_pool.hpp"
#include "kernels/rates.hpp"
#include "simulation/detector.hpp"
#include "simulation/master_pattern.hpp"

namespace kikudex {

inline constexpr Detector bench_detector{timed_shape, {0.425, 0.213, 0.501}, {70, 0}};
inline constexpr size_t bench_pixels = bench_detector.shape.size();
inline constexpr double floor_entries = timed_entries;

/// The median of five timings, after one to warm up.
double median_seconds(const std::function<void()>& work);

/// Prints rates beside the GEMM floor.
struct Meter {
  /// Patterns a second if large float32 products with the dictionary were the only cost.
  double measure_floor();
  void print(std::string_view name, double patterns_per_second) const;

  ThreadPool pool{available_resources().threads};
  double floor = 0;
};

MasterPattern master_of(const Structure& structure, ThreadPool& pool);

void time_masters(Meter& meter);
void time_general_stages();
void time_kernels(Meter& meter);
/// Without a master file, these two use the built-in nickel.
void time_whole_runs(Meter& meter, const std::filesystem::path& master);
void measure_accuracy(const std::filesystem::path& master);

}  // namespace kikudex
