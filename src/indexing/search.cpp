#include "indexing/search.hpp"

#include <set>
#include <utility>
#include <vector>

namespace kikudex {

void run_shrinking(Search& search, const Preparation& run, std::span<const Block> tiles,
                   const TileSink& sink, const PointCounter& count) {
  std::vector<Block> left(tiles.begin(), tiles.end());
  std::atomic<double> counted = 0;  // Of the points in `left`.
  while (!left.empty()) {
    std::set<std::pair<size_t, size_t>> done;
    const TileSink noting = [&](const Block& tile, Results& results) {
      sink(tile, results);
      done.emplace(tile.first_row, tile.first_column);
      counted -= static_cast<double>(run.grid.count_in(tile));
    };
    try {
      search.run(left, noting, [&](double points) {
        counted += points;
        count(points);
      });
      return;
    } catch (const DeviceFull&) {
      if (!run.backend.shrink()) throw;
    }
    run.monitor.note("the device's memory ran out, so the search goes on in smaller batches");
    count(-counted.exchange(0));
    std::erase_if(left, [&](const Block& tile) {
      return done.contains({tile.first_row, tile.first_column});
    });
  }
}

}  // namespace kikudex
