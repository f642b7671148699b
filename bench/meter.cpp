#include "meter.hpp"

#include <dnnl.h>
#include <fmt/format.h>
#include <omp.h>

#include <algorithm>

#include "core/stopwatch.hpp"

namespace kikudex {

double median_seconds(const std::function<void()>& work) {
  work();
  std::vector<double> times;
  for (int i = 0; i < 5; ++i) {
    const Stopwatch stopwatch;
    work();
    times.push_back(stopwatch.seconds());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

double Meter::measure_floor() {
  constexpr dnnl_dim_t rows = 1024, columns = 4096, length = bench_pixels;
  const std::vector<float> a(rows * length, 0.5F), b(length * columns, 0.25F);
  Matrix<float> products({pool.size(), rows * columns});
  const double seconds = median_seconds([&] {
    pool.for_each(pool.size(), [&](size_t task) {
      omp_set_num_threads(1);
      dnnl_sgemm('N', 'N', rows, columns, length, 1, a.data(), length, b.data(), columns, 0,
                 products.row(task).data(), columns);
    });
  });
  return floor = static_cast<double>(products.shape().size()) / floor_entries / seconds;
}

void Meter::print(std::string_view name, double patterns_per_second) const {
  const double ratio = patterns_per_second / floor;
  fmt::print("{:<66}{:>11.{}f}{:>9.{}f}\n", name, patterns_per_second,
             patterns_per_second < 1000 ? 1 : 0, ratio, ratio < 10 ? 2 : 0);
  std::fflush(stdout);
}

}  // namespace kikudex
