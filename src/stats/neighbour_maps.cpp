#include "stats/neighbour_maps.hpp"

#include <algorithm>
#include <utility>

namespace kikudex {

namespace {

constexpr double kernel_radians = to_radians(5);
constexpr size_t points_per_task = 1024;

int count_shared(std::span<const std::int32_t> a, std::span<const std::int32_t> b) {
  int shared = 0;
  for (size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    const std::int32_t left = a[i], right = b[j];
    shared += static_cast<int>(left == right);
    i += static_cast<size_t>(left <= right);
    j += static_cast<size_t>(right <= left);
  }
  return shared;
}

}  // namespace

void NeighbourMaps::compare_with_earlier(size_t place) {
  Entry& entry = window_[place];
  const size_t row = grid_.row_of(entry.point), column = entry.point - grid_.point(row, 0);
  const auto earlier = std::span(window_).first(place);
  for (const auto [down, right] : grid_.neighbour_steps(row)) {
    // One before zero wraps around to a huge number, which is off the map too.
    const size_t r = row + down, c = column + right;
    if (r >= grid_.shape().rows || c >= grid_.row_length(r) || grid_.is_hole(grid_.point(r, c)))
      continue;
    const size_t point = entry.last_neighbour = grid_.point(r, c);
    if (point > entry.point) continue;
    const auto near = earlier.last(std::min(place, entry.point - point));
    const auto other = near.empty() || near.front().point == point
                           ? near.begin()
                           : std::ranges::lower_bound(near, point, {}, &Entry::point);
    if (other == near.end() || other->point != point) continue;
    Link& link = entry.links.at(entry.link_count++);
    link.places_back = static_cast<std::uint32_t>(near.end() - other);
    if (!entry.matches.empty() && !other->matches.empty())
      link.shared = count_shared(entry.matches, other->matches);
    if (entry.phase >= 0 && entry.phase == other->phase)
      link.radians =
          symmetries_[entry.phase].disorientation_radians(entry.orientation, other->orientation);
  }
}

void NeighbourMaps::add(std::span<const size_t> points, Results& results) {
  const size_t first = window_.size(), keep = results.match_index.columns();
  window_.resize(first + points.size());
  Matrix<std::int32_t>& sorted =
      sorted_matches_.emplace_back(points.back(), results.match_index).second;
  const auto for_all = [&](const auto& work) {
    pool_.for_each(divide_up(points.size(), points_per_task), [&](size_t task) {
      for (size_t i = task * points_per_task;
           i < std::min((task + 1) * points_per_task, points.size()); ++i)
        work(i);
    });
  };
  for_all([&](size_t i) {
    PointResult& found = results.points[i];
    std::span<std::int32_t> matches = sorted.values().subspan(i * keep, keep);
    matches = {matches.begin(), std::ranges::find(matches, -1)};
    std::ranges::sort(matches);
    window_[first + i] = {&found,
                          points[i],
                          0,
                          static_cast<std::int32_t>(found["phase_id"]),
                          from_euler(found.angles()),
                          matches};
  });
  for_all([&](size_t i) { compare_with_earlier(first + i); });

  // The remaining work must be done in the map's order.
  std::vector<size_t> linked;
  for (size_t place = first; place < window_.size(); ++place) {
    Entry& entry = window_[place];
    linked.clear();
    for (const Link& link : std::span(entry.links).first(entry.link_count)) {
      Entry& other = window_[place - link.places_back];
      for (Entry* either : {&entry, &other}) {
        if (link.shared >= 0) either->shared.add(link.shared);
        if (link.radians < kernel_radians) either->degrees.add(to_degrees(link.radians));
      }
      if (link.radians < grain_radians_) linked.push_back(other.label);
    }
    if (entry.phase >= 0)
      entry.label = static_cast<std::int64_t>(grains_.add(entry.phase, entry.orientation, linked));
  }
  release(points.back());
}

void NeighbourMaps::release(size_t latest_point) {
  auto entry = window_.begin();
  for (; entry != window_.end() && entry->last_neighbour <= latest_point; ++entry) {
    (*entry->result)["osm"] = entry->shared.value();
    (*entry->result)["kam_deg"] = entry->degrees.value();
    (*entry->result)["grain_id"] = static_cast<double>(entry->label);
  }
  window_.erase(window_.begin(), entry);
  while (!sorted_matches_.empty() && has_filled(sorted_matches_.front().first))
    sorted_matches_.pop_front();
}

}  // namespace kikudex
