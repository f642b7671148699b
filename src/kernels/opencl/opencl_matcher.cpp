#include "kernels/opencl/opencl_matcher.hpp"

#include <algorithm>
#include <utility>

#include "kernels/opencl/device_storage.hpp"

namespace kikudex::opencl {
namespace {

static_assert(sizeof(Match) == 8, "matches.cl has the same struct");

// Enough tiles in a launch to fill a large GPU, within the 128 MiB that every device can allocate.
constexpr size_t most_slice_patterns = 4224;  // A multiple of every tile's height.
constexpr size_t most_slice_bytes = size_t{128} << 20;

}  // namespace

OpenClMatcher::OpenClMatcher(const Session& session, std::span<const Buffer> batches, size_t keep)
    : session_(session), keep_(keep) {
  for (const Buffer& batch : batches) pattern_count_ += batch.count();
  if (pattern_count_ == 0) return;
  length_ = batches.front().shape().size();
  depth_ = round_up(length_, Tiling::depth_step);

  const Tiling& tiling = session.tiling();
  const size_t panel_bytes = tiling.pattern_panel * depth_ * sizeof(float);
  const size_t capacity =
      std::min(most_slice_patterns,
               std::max<size_t>(most_slice_bytes / panel_bytes, 1) * tiling.pattern_panel);
  for (size_t first = 0; first < pattern_count_; first += capacity) {
    const size_t count = std::min(capacity, pattern_count_ - first);
    const std::vector<Match> none(count * keep);
    slices_.push_back({count,
                       session.allocate_zeros(divide_up(count, tiling.pattern_panel) * panel_bytes),
                       session.upload(std::span(none))});
  }
  candidate_counts_ = session.allocate_zeros(slices_.front().count * sizeof(cl_uint));

  size_t number = 0;
  for (const Buffer& batch : batches) {
    for (size_t row = 0; row < batch.count();) {
      const size_t place = number % capacity;
      const size_t count = std::min(batch.count() - row, capacity - place);
      pack(on_device(batch, session), row, count, tiling.pattern_panel,
           slices_[number / capacity].panels, place);
      row += count;
      number += count;
    }
  }
}

// After an exception, kernels must not still be running when the process unloads their driver.
OpenClMatcher::~OpenClMatcher() { clFinish(session_.queue()()); }

void OpenClMatcher::match(const Buffer& entries, size_t first_index) {
  if (slices_.empty()) return;
  checked([&] {
    const cl::Buffer rows = on_device(entries, session_);
    cl::Event before;
    {
      const std::scoped_lock lock(mutex_);
      reserve_entries(entries.count());
      pack(rows, 0, entries.count(), session_.tiling().entry_panel, entry_panels_, 0);
      before = last_chunk_;
      for (const Slice& slice : slices_) last_chunk_ = enqueue(slice, entries.count(), first_index);
      session_.queue().flush();
    }
    // The caller makes its next chunk while this one runs, but gets no further ahead than that.
    if (before() != nullptr) before.wait();
  });
}

Matrix<Match> OpenClMatcher::finish() {
  Matrix<Match> best({pattern_count_, keep_});
  checked([&] {
    size_t first = 0;
    for (const Slice& slice : slices_) {
      session_.download(slice.best, best.values().subspan(first * keep_, slice.count * keep_));
      first += slice.count;
    }
  });
  return best;
}

void OpenClMatcher::pack(const cl::Buffer& rows, size_t first_row, size_t count, size_t height,
                         const cl::Buffer& panels, size_t first_place) const {
  session_.launch("pack_panels", {depth_ / Tiling::depth_step, count}, session_.plain_group(), rows,
                  first_row, count, length_, depth_, height, first_place, panels);
}

void OpenClMatcher::reserve_entries(size_t count) {
  if (count <= entry_capacity_) return;
  entry_capacity_ = round_up(count, session_.tiling().entry_panel);
  entry_panels_ = session_.allocate_zeros(entry_capacity_ * depth_ * sizeof(float));
  candidates_ = session_.allocate(entry_capacity_ * slices_.front().count * sizeof(Match));
}

cl::Event OpenClMatcher::enqueue(const Slice& slice, size_t entry_count, size_t first_index) const {
  const Tiling& tiling = session_.tiling();
  const size_t side = tiling.group_side;
  session_.launch("nominate_matches",
                  {divide_up(slice.count, tiling.pattern_tile) * side,
                   divide_up(entry_count, tiling.entry_tile) * side},
                  {side, side}, slice.panels, entry_panels_, slice.count, entry_count, depth_,
                  first_index, keep_, slice.best, candidates_, candidate_counts_);
  return session_.launch("merge_candidates", {1, slice.count}, session_.plain_group(), candidates_,
                         candidate_counts_, slice.count, keep_, slice.best);
}

}  // namespace kikudex::opencl
