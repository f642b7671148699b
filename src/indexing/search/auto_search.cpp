#include "indexing/search/auto_search.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "indexing/search/patch_search.hpp"
#include "indexing/search/plan.hpp"

namespace kikudex {
namespace {

constexpr size_t points_in_tile = 4096;
/// More patches at once would only overflow the caches. Threads without a patch help the others.
constexpr size_t most_bytes_in_patches = size_t{1} << 30;

size_t patch_points(const RowFormat& fine) {
  return policy::patch_points / (fine.mask.count() > policy::most_pixels_for_whole_patch ? 4 : 1);
}

size_t most_places_for(const ScanReader& reader) {
  // Patches of narrow tiles are long, and have the most places for their points.
  size_t most = 0;
  const Shape map = reader.grid.shape(), tile = compact_shape(points_in_tile, map);
  const size_t points = patch_points(fine_format(reader.set_up));
  for (const size_t rows : {tile.rows, (map.rows - 1) % tile.rows + 1}) {
    for (const size_t columns : {tile.columns, (map.columns - 1) % tile.columns + 1}) {
      for (const Block& patch : split_evenly({0, 0, {rows, columns}}, points))
        most = std::max(most, Patch::most_places(patch.shape, map));
    }
  }
  return most;
}

size_t patch_bytes(const ScanReader& reader, size_t keep, const PatternModel& model) {
  size_t trials = 8;
  for (const Phase& phase : model.phases)
    trials = std::max(trials, 8 + 2 * phase.pseudo_symmetry.size());
  const size_t finding = sizeof(Finding) + trials * sizeof(Trial) + keep * sizeof(Match);
  // The sums of faint patterns add a ninth to the rows.
  return most_places_for(reader) *
         (PointSearch::row_bytes(reader.set_up, model) * 10 / 9 + finding + result_bytes(keep));
}

/// A tile whose patches are being searched.
struct OpenTile {
  std::atomic<size_t> missing = 0;
  std::mutex mutex;
  std::unique_ptr<Results> results;
};

/// Copies what a patch has found inside a tile. Returns the number of points there, holes included.
size_t copy_into(const Grid& grid, const Patch& patch, const Results& found, const Block& tile,
                 Results& results) {
  const Block shared = overlap(patch.block(), tile).value_or(Block());
  size_t first = grid.count_in(
      {tile.first_row, tile.first_column, {shared.first_row - tile.first_row, tile.shape.columns}});
  for (size_t row = shared.first_row; row < shared.first_row + shared.shape.rows; ++row) {
    const size_t first_point = grid.point(row, shared.first_column);
    const size_t end_point =
        first_point + grid.count_in({row, shared.first_column, {1, shared.shape.columns}});
    const auto point_of = [&](size_t place) { return patch.points()[place]; };
    const std::span<const size_t> own = patch.own();
    for (size_t i = std::ranges::lower_bound(own, first_point, {}, point_of) - own.begin();
         i < own.size() && point_of(own[i]) < end_point; ++i)
      results.assign(first + point_of(own[i]) - grid.point(row, tile.first_column), found, i);
    first += grid.count_in({row, tile.first_column, {1, tile.shape.columns}});
  }
  return grid.count_in(shared);
}

}  // namespace

AutoSearch::AutoSearch(const PointSearch& point_search)
    : search_(point_search), reader_(point_search.reader()) {}

size_t AutoSearch::needed_bytes(const ScanReader& reader, const SearchSettings& settings,
                                const PatternModel& model, size_t patches) {
  return PointSearch::needed_bytes(reader, model, settings.mode == SearchMode::automatic) +
         join_bytes(reader.grid.shape(), settings.keep, points_in_tile) +
         patches * patch_bytes(reader, settings.keep, model) +
         (1 + patches / 2) * std::min(points_in_tile, reader.grid.size()) *
             result_bytes(settings.keep);
}

size_t AutoSearch::most_places() const { return most_places_for(reader_); }

size_t AutoSearch::patches_at_once() const {
  const auto needed = [&](size_t patches) {
    return static_cast<double>(needed_bytes(reader_, search_.settings(), search_.model(), patches));
  };
  const double each = (needed(3) - needed(1)) / 2;
  double room = std::min<double>(each + reader_.claim_memory(needed(1)), most_bytes_in_patches);
  if (const double held = reader_.engine.backend.costs().held_bytes; held > 0)
    room = std::min(room, held);
  return std::clamp<size_t>(static_cast<size_t>(room / each), 1, reader_.engine.pool.size());
}

std::vector<Block> AutoSearch::patches_in(const Block& block) const {
  const Shape map = reader_.grid.shape(), tile = compact_shape(points_in_tile, map);
  const size_t points = patch_points(search_.fine());
  std::vector<Block> patches;
  for (size_t row = block.first_row / tile.rows * tile.rows;
       row < block.first_row + block.shape.rows; row += tile.rows) {
    for (size_t column = block.first_column / tile.columns * tile.columns;
         column < block.first_column + block.shape.columns; column += tile.columns) {
      const Shape own{std::min(tile.rows, map.rows - row),
                      std::min(tile.columns, map.columns - column)};
      std::ranges::copy_if(split_evenly({row, column, own}, points), std::back_inserter(patches),
                           [&](const Block& patch) { return overlap(patch, block).has_value(); });
    }
  }
  return patches;
}

SearchLayout AutoSearch::layout() const {
  const auto read_for = [this](const Block& tile) {
    Block all = tile;
    for (const Block& patch : patches_in(tile)) all = around_both(all, patch);
    return grown(all, 1, reader_.grid.shape());
  };
  return {points_in_tile, search_.fine().mask.shape(), read_for,
          [this] { return search_.quick().angles(); }};
}

void AutoSearch::run(std::span<const Block> tiles, const TileSink& sink,
                     const PointCounter& count) {
  // A patch lies in several tiles only if the region is not aligned with the map.
  std::vector<std::pair<Block, std::vector<size_t>>> patches;
  std::map<std::pair<size_t, size_t>, size_t> numbers;
  std::vector<OpenTile> open(tiles.size());
  for (size_t tile = 0; tile < tiles.size(); ++tile) {
    for (const Block& patch : patches_in(tiles[tile])) {
      const auto [known, is_new] =
          numbers.try_emplace({patch.first_row, patch.first_column}, patches.size());
      if (is_new) patches.emplace_back(patch, std::vector<size_t>());
      patches[known->second].second.push_back(tile);
      ++open[tile].missing;
    }
  }

  std::mutex mutex;
  std::vector<SearchedRows> spare_rows;  // Fresh memory would cost more than filling it does.
  const size_t capacity = most_places();
  const auto take_rows = [&] {
    const std::scoped_lock lock(mutex);
    if (spare_rows.empty()) return search_.allocate(capacity);
    SearchedRows rows = std::move(spare_rows.back());
    spare_rows.pop_back();
    return rows;
  };
  const auto results_of = [&](size_t tile) -> Results& {
    const std::scoped_lock lock(open[tile].mutex);
    if (!open[tile].results)
      open[tile].results =
          std::make_unique<Results>(reader_.grid.count_in(tiles[tile]), search_.settings().keep);
    return *open[tile].results;
  };
  const auto search_one = [&](size_t number) {
    const Patch patch(reader_.grid, patches[number].first);
    SearchedRows rows = take_rows();
    const Results found = search_patch(search_, patch, rows);
    {
      const std::scoped_lock lock(mutex);
      spare_rows.push_back(std::move(rows));
    }
    for (const size_t tile : patches[number].second) {
      count(static_cast<double>(
          copy_into(reader_.grid, patch, found, tiles[tile], results_of(tile))));
      if (--open[tile].missing == 0) sink(tiles[tile], *std::exchange(open[tile].results, nullptr));
    }
  };
  reader_.engine.pool.for_each(patches.size(), search_one, patches_at_once());
}

}  // namespace kikudex
