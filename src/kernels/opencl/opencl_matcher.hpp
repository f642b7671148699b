#pragma once

#include <mutex>

#include "kernels/backend.hpp"
#include "kernels/opencl/session.hpp"

namespace kikudex::opencl {

/// Patterns and their best matches stay on the device; only the final matches come down.
class OpenClMatcher : public Matcher {
 public:
  OpenClMatcher(const Session& session, std::span<const Buffer> batches, size_t keep);
  ~OpenClMatcher() override;

  void match(const Buffer& entries, size_t first_index) override;
  Matrix<Match> finish() override;

 private:
  /// The patterns of one launch.
  struct Slice {
    size_t count = 0;
    cl::Buffer panels;
    cl::Buffer best;
  };

  void pack(const cl::Buffer& rows, size_t first_row, size_t count, size_t height,
            const cl::Buffer& panels, size_t first_place) const;
  void reserve_entries(size_t count);
  cl::Event enqueue(const Slice& slice, size_t entry_count, size_t first_index) const;

  const Session& session_;
  size_t keep_;
  size_t pattern_count_ = 0;
  size_t length_ = 0;
  size_t depth_ = 0;
  std::vector<Slice> slices_;

  std::mutex mutex_;  ///< One chunk at a time queues its work, as all share the buffers below.
  size_t entry_capacity_ = 0;
  cl::Buffer entry_panels_;
  cl::Buffer candidates_;
  cl::Buffer candidate_counts_;
  cl::Event last_chunk_;
};

}  // namespace kikudex::opencl
