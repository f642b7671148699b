#include "run/scan_changes.hpp"

#include <atomic>

#include "core/hash.hpp"
#include "io/files.hpp"

namespace kikudex {

ScanChanges::ScanChanges(const Workspace& work, Monitor& monitor)
    : work_(work), monitor_(monitor), patterns_(*work.file.patterns) {
  std::vector<std::filesystem::path> files = work.file.linked_files;
  files.push_back(work.config().scan.location.file);
  stamp_ = stamp_of_files(files);
}

std::uint64_t ScanChanges::digest(const Block& block) const {
  const Grid& grid = work_.resolved.grid;
  std::vector<std::uint64_t> rows;
  for (size_t row = block.first_row; row < block.first_row + block.shape.rows; ++row) {
    monitor_.throw_if_stopped();
    std::vector<size_t> points =
        grid.points_in({row, block.first_column, {1, block.shape.columns}});
    std::erase_if(points, [&](size_t point) { return grid.is_hole(point); });
    rows.push_back(patterns_.digest(points));
  }
  return hash_bytes(std::as_bytes(std::span(rows)));
}

ScanReading ScanChanges::record(const Block& block) const {
  return {stamp_, {{block, digest(block)}}};
}

bool ScanChanges::has_changed(const BlockDigest& read, std::uint64_t stamp) const {
  if (stamp == stamp_) return false;
  const auto [rows, columns] = work_.resolved.grid.shape();
  const auto& [first_row, first_column, shape] = read.block;
  const bool on_map = first_row < rows && shape.rows <= rows - first_row &&
                      first_column < columns && shape.columns <= columns - first_column;
  return !on_map || digest(read.block) != read.digest;
}

bool ScanChanges::has_changed(const ScanReading& reading) const {
  if (reading.stamp == stamp_ || reading.blocks.empty()) return false;
  monitor_.note(
      "the scan has been copied or modified, so its patterns are compared with those that were "
      "indexed");
  std::atomic<bool> changed = false;
  work_.device->pool.for_each(reading.blocks.size(), [&](size_t i) {
    if (!changed && has_changed(reading.blocks[i], reading.stamp)) changed = true;
  });
  return changed;
}

}  // namespace kikudex
