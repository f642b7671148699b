#include <algorithm>
#include <cmath>

#include "run/fit/causes.hpp"

namespace kikudex {

std::optional<Fault> find_swapped_map(const ScanReader& reader) {
  const Grid& grid = reader.grid;
  const auto [rows, columns] = grid.shape();
  if (grid.lattice() != Lattice::square || rows == columns || std::min(rows, columns) < 4)
    return std::nullopt;
  const RowFormat format = coarse_format(reader.set_up);
  const std::vector<std::vector<size_t>> runs = fixed_sample(grid);
  std::vector<float> gains(runs.size(), not_computed);
  reader.engine.pool.for_each(runs.size(), [&](size_t i) {
    const size_t first = runs[i].front();
    const std::array points{first, first + std::min(grid.shape().rows, grid.shape().columns),
                            first + std::max(grid.shape().rows, grid.shape().columns)};
    if (points[2] >= grid.size() || grid.is_hole(points[1]) || grid.is_hole(points[2])) return;
    const Buffer three = reader.rows(format, points).rows;
    const std::vector<float> dots =
        reader.engine.backend.score_pairs(three, three, std::array<size_t, 3>{});
    gains[i] = dots[1] - dots[2];
  });
  double count = 0, sum = 0, squares = 0;
  for (const float gain : gains) {
    if (std::isnan(gain)) continue;
    ++count;
    sum += rows < columns ? gain : -gain;
    squares += gain * gain;
  }
  if (count < 8 ||
      sum <= policy::swapped_map_errors * std::sqrt(std::max(squares - sum * sum / count, 0.0)))
    return std::nullopt;
  const auto swapped =
      Parameters::list_of({static_cast<std::int64_t>(columns), static_cast<std::int64_t>(rows)});
  return Fault{Fault::Kind::swapped_map,
               "the map's rows and columns are swapped: the grains are continuous only if the two "
               "numbers are exchanged",
               {setting("scan", "map_shape", swapped)}};
}

}  // namespace kikudex
