#pragma once

#include <atomic>
#include <mutex>

#include "kernels/backend.hpp"

namespace kikudex::cpu {

/// oneDNN's products only select candidates: the entries that come within their error of a
/// pattern's k-th best score. Our own float32 dot product scores each candidate, and that score is
/// ranked and kept. So the products can be taken in int8, and the result does not depend on that.
class CpuMatcher : public Matcher {
 public:
  CpuMatcher(std::span<const Buffer> batches, size_t keep);

  void match(const Buffer& entries, size_t first_index) override;
  Matrix<Match> finish() override;

 private:
  void match_in_floats(const Buffer& entries, size_t first_index);
  void match_in_bytes(const Buffer& entries, size_t first_index);

  std::span<const Buffer> batches_;
  std::vector<std::span<const float>> patterns_;
  size_t length_ = 0;
  Matrix<Match> best_;
  std::vector<std::mutex> locks_;

  Matrix<std::uint8_t> codes_;
  std::vector<float> steps_;  ///< Of each pattern's codes; 0 for a row of zeros.
  std::vector<float> entry_dither_;
  /// Cleared if the scores are so close that int8 selects too many candidates to be quicker.
  std::atomic<bool> use_bytes_ = false;
  std::atomic<size_t> offered_ = 0;
  std::atomic<size_t> rescored_ = 0;
};

}  // namespace kikudex::cpu
