#pragma once

#include <deque>
#include <span>
#include <vector>
#include "core/thread_pool.hpp"
#include "scan/grid.hpp"
#include "scan/results.hpp"
#include "stats/grains.hpp"

namespace kikudex {

/// Compares each point of a map with its neighbours, and fills the columns osm, kam_deg and
/// grain_id. The last gets a GrainBuilder's label. Between calls it holds about one row of the map.
class NeighbourMaps {
 public:
  /// The grid and the symmetries, one per phase, must outlive this.
  NeighbourMaps(const Grid& grid, std::span<const Symmetry> symmetries, double grain_threshold_deg,
                ThreadPool& pool)
      : grid_(grid),
        pool_(pool),
        symmetries_(symmetries),
        grain_radians_(to_radians(grain_threshold_deg)),
        grains_(symmetries) {}

  /// Takes the next points, one at least, in rising order. Their results must stay where they are
  /// until they are filled, which is when all their neighbours have come.
  void add(std::span<const size_t> points, Results& results);
  /// Whether all points up to this one are filled.
  bool has_filled(size_t point) const { return window_.empty() || window_.front().point > point; }
  /// Fills the rest.
  void finish() { release(static_cast<size_t>(-1)); }
  GrainBuilder::Table grains() { return grains_.finish(); }

 private:
  struct Mean {
    void add(double value) {
      sum += value;
      ++count;
    }
    float value() const { return count > 0 ? static_cast<float>(sum / count) : not_computed; }

    double sum = 0;
    int count = 0;
  };

  /// A comparison with an earlier neighbour.
  struct Link {
    std::uint32_t places_back = 0;
    int shared = -1;            ///< Unless one of the two has no matches.
    double radians = INFINITY;  ///< Unless they are indexed as one phase.
  };

  struct Entry {
    PointResult* result = nullptr;
    size_t point = 0;
    size_t last_neighbour = 0;
    std::int32_t phase = -1;  ///< Only if it is indexed.
    Orientation orientation;
    std::span<const std::int32_t> matches;  ///< In rising order.
    std::array<Link, 3> links{};
    size_t link_count = 0;
    Mean shared{};
    Mean degrees{};
    std::int64_t label = -1;
  };

  void compare_with_earlier(size_t place);
  void release(size_t latest_point);

  const Grid& grid_;
  ThreadPool& pool_;
  std::span<const Symmetry> symmetries_;
  double grain_radians_;
  GrainBuilder grains_;
  std::vector<Entry> window_;
  /// The storage behind Entry::matches, in parts, each with its last point.
  std::deque<std::pair<size_t, Matrix<std::int32_t>>> sorted_matches_;
};

}  // namespace kikudex
