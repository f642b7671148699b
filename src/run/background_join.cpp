#include "run/background_join.hpp"

#include <utility>

namespace kikudex {

BackgroundJoin::BackgroundJoin(std::span<const size_t> missing_tiles, Monitor& monitor,
                               std::function<IndexSummary(const Await&, Monitor&)> join)
    : monitor_(monitor), missing_(missing_tiles.begin(), missing_tiles.end()) {
  const Await await = [this](std::optional<size_t> tile) {
    std::unique_lock lock(mutex_);
    changed_.wait(
        lock, [&] { return search_ != Search::running || (tile && !missing_.contains(*tile)); });
    if (search_ == Search::failed) throw Stopped();
  };
  // If no further thread can start, finish() does the work.
  summary_ = std::async(std::launch::async | std::launch::deferred,
                        [this, await, join = std::move(join)] { return join(await, *this); });
}

BackgroundJoin::~BackgroundJoin() { end_search(Search::failed); }

void BackgroundJoin::add(size_t tile) {
  const std::scoped_lock lock(mutex_);
  missing_.erase(tile);
  changed_.notify_all();
}

IndexSummary BackgroundJoin::finish() {
  end_search(Search::finished);
  return summary_.get();
}

void BackgroundJoin::end_search(Search how) {
  const std::scoped_lock lock(mutex_);
  search_ = how;
  changed_.notify_all();
}

void BackgroundJoin::report(const Progress& progress) {
  if (search_ == Search::finished) monitor_.report(progress);
}

bool BackgroundJoin::stop_requested() const {
  return search_ == Search::failed || monitor_.stop_requested();
}

}  // namespace kikudex
