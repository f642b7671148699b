#pragma once

#include <mutex>

#include "kernels/backend.hpp"

namespace kikudex::cpu {

/// oneDNN's products change in their last bits with a row's place and the shape of the call. So
/// they only nominate: an entry that comes within rounding of a pattern's k-th best is scored again
/// by a dot product of ours, and that score is ranked and kept.
class CpuMatcher : public Matcher {
 public:
  CpuMatcher(std::span<const Buffer> batches, size_t keep);

  void match(const Buffer& entries, size_t first_index) override;
  Matrix<Match> finish() override { return std::move(best_); }

 private:
  std::span<const Buffer> batches_;
  Matrix<Match> best_;
  std::vector<float> margins_;  ///< Per pattern: how far the two ways to score may differ.
  std::vector<std::mutex> locks_;
};

}  // namespace kikudex::cpu
