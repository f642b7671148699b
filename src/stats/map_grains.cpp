#include "stats/map_grains.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "scan/map_neighbours.hpp"
#include "stats/grains.hpp"

namespace kikudex {
namespace {

/// The first and second moments of a grain's positions.
struct PositionMoments {
  /// Welford's update, which loses no digits far from the map's origin.
  void add(Micrometres place, double count) {
    const double dx = place.x - mean.x, dy = place.y - mean.y;
    mean.x += dx / count;
    mean.y += dy / count;
    xx += dx * (place.x - mean.x);
    yy += dy * (place.y - mean.y);
    xy += dx * (place.y - mean.y);
  }

  /// Each point covers a cell of the grid, which adds its own moments.
  double aspect_ratio(const Grid& grid, double count) const {
    const Micrometres step = grid.step();
    const bool square = grid.lattice() == Lattice::square;
    const double across = xx / count + step.x * step.x * (square ? 1.0 / 12 : 5.0 / 72);
    const double down = yy / count + step.y * step.y * (square ? 1.0 / 12 : 5.0 / 54);
    const double middle = (across + down) / 2, reach = std::hypot((across - down) / 2, xy / count);
    return std::sqrt((middle + reach) / (middle - reach));
  }

  Micrometres mean;
  double xx = 0, yy = 0, xy = 0;
};

/// The points that scan.points left out cut a grain as the edge of the map does.
void mark_cut_by_mask(const OrientationMap& map, const MapNeighbours& neighbours,
                      std::span<const std::int32_t> of_point, std::span<MeasuredGrain> grains) {
  constexpr auto left_out = static_cast<float>(Status::left_out);
  const std::vector<float>* status = map.column("status");
  if (status == nullptr || std::ranges::count(*status, left_out) == 0) return;
  const auto mark = [&](size_t point, size_t beside) {
    if (of_point[point] >= 0 && (*status)[beside] == left_out)
      grains[of_point[point]].on_edge = true;
  };
  for (size_t point = 0; point < map.size(); ++point) {
    for (const size_t other : neighbours.earlier(point)) {
      if (other == no_point) continue;
      mark(point, other);
      mark(other, point);
    }
  }
}

void measure_shapes(const OrientationMap& map, std::span<const std::int32_t> of_point,
                    std::span<MeasuredGrain> grains) {
  const MapNeighbours neighbours(map);
  std::vector<PositionMoments> moments(grains.size());
  for (size_t point = 0; point < map.size(); ++point) {
    if (of_point[point] < 0) continue;
    MeasuredGrain& grain = grains[of_point[point]];
    grain.phase = map.phase[point];
    grain.on_edge = grain.on_edge || neighbours.is_on_edge(point);
    moments[of_point[point]].add(neighbours.position(point), ++grain.points);
  }
  mark_cut_by_mask(map, neighbours, of_point, grains);
  for (size_t i = 0; i < grains.size(); ++i) {
    grains[i].area_um2 = grains[i].points * map.grid.step().x * map.grid.step().y;
    grains[i].aspect_ratio =
        static_cast<float>(moments[i].aspect_ratio(map.grid, grains[i].points));
  }
}

void measure_orientations(const OrientationMap& map, std::span<const std::int32_t> of_point,
                          std::span<MeasuredGrain> grains) {
  const std::vector<Symmetry> symmetries = symmetries_of(map.phases);
  std::vector<Quaternion> sums(grains.size(), {0, 0, 0, 0});
  for (size_t point = 0; point < map.size(); ++point) {
    if (of_point[point] < 0) continue;
    Quaternion& sum = sums[of_point[point]];
    sum = sum + symmetries[map.phase[point]].nearest_equivalent(unpack(map.angles[point]).q, sum);
  }
  std::vector<double> spreads(grains.size());
  for (size_t point = 0; point < map.size(); ++point) {
    const std::int32_t grain = of_point[point];
    if (grain < 0 || grains[grain].points == 1) continue;
    spreads[grain] += symmetries[map.phase[point]].disorientation_radians(
        {normalized(sums[grain])}, unpack(map.angles[point]));
  }
  for (size_t i = 0; i < grains.size(); ++i) {
    if (grains[i].points == 0) continue;
    grains[i].mean = pack(symmetries[grains[i].phase].reduce({normalized(sums[i])}));
    grains[i].spread_deg = static_cast<float>(to_degrees(spreads[i] / grains[i].points));
  }
}

}  // namespace

std::vector<std::int32_t> find_grains(const OrientationMap& map, double threshold_deg) {
  const std::vector<Symmetry> symmetries = symmetries_of(map.phases);
  const MapNeighbours neighbours(map);
  GrainBuilder builder(symmetries);
  std::vector<std::int32_t> labels(map.size(), -1);
  std::vector<size_t> linked;
  for (size_t point = 0; point < map.size(); ++point) {
    const std::int32_t phase = map.phase[point];
    if (phase < 0) continue;
    const Orientation own = unpack(map.angles[point]);
    linked.clear();
    for (const size_t other : neighbours.earlier(point)) {
      if (other != no_point && map.phase[other] == phase &&
          symmetries[phase].disorientation_radians(own, unpack(map.angles[other])) <
              to_radians(threshold_deg))
        linked.push_back(labels[other]);
    }
    labels[point] = static_cast<std::int32_t>(builder.add(phase, own, linked));
  }
  const std::vector<std::int64_t> grain_of_label = builder.finish().grain_of_label;
  for (std::int32_t& label : labels)
    label = label < 0 ? -1 : static_cast<std::int32_t>(grain_of_label[label]);
  return labels;
}

std::vector<MeasuredGrain> measure_grains(const OrientationMap& map,
                                          std::span<const std::int32_t> of_point) {
  std::vector<MeasuredGrain> grains(
      static_cast<size_t>(std::ranges::max(of_point) + std::int64_t{1}));
  measure_shapes(map, of_point, grains);
  measure_orientations(map, of_point, grains);
  return grains;
}

GrainSizes::GrainSizes(const OrientationMap& map, std::span<const MeasuredGrain> grains,
                       std::optional<size_t> phase, bool with_edge) {
  const double along = map.region.shape.rows == 1 ? map.grid.step().x : map.grid.step().y;
  double all_points = 0;
  for (const MeasuredGrain& grain : grains) {
    if (grain.points == 0 || (phase && !std::cmp_equal(grain.phase, *phase)) ||
        (grain.on_edge && !with_edge))
      continue;
    const double size = map.is_line() ? grain.points * along : grain.diameter_um();
    sizes_um.push_back(static_cast<float>(size));
    points.push_back(grain.points);
    mean_by_number_um += size;
    mean_by_area_um += size * grain.points;
    all_points += grain.points;
  }
  mean_by_number_um /= static_cast<double>(sizes_um.size());
  mean_by_area_um /= all_points;
}

}  // namespace kikudex
