#include "kernels/cpu/cpu_matcher.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/random.hpp"
#include "kernels/best_matches.hpp"
#include "kernels/cpu/host_storage.hpp"
#include "kernels/cpu/onednn.hpp"
#include "kernels/cpu/products.hpp"
#include "kernels/cpu/simd.hpp"

namespace kikudex::cpu {
namespace {

/// A pattern is rounded to this many steps either side of zero. With an eighth bit, processors
/// without VNNI would saturate silently; with seven the sums are exact on all.
constexpr float largest_pattern_code = 63;

/// Rounding errors in a sum of n terms add up like a random walk, to sqrt(n) half-epsilons at the
/// most in the usual case; this allows 16 times that.
float float_margin(size_t length) {
  return 8 * std::sqrt(static_cast<float>(length)) * std::numeric_limits<float>::epsilon();
}

/// Values are rounded up or down at random, so their errors are independent, unbiased and within a
/// range of one step, whatever the image. By Hoeffding's inequality, a product of unit vectors is
/// then short by t with a probability below exp(-2 t^2 / s^2), where s^2 sums the two squared steps
/// and the errors' own product. This is t for a probability of 1e-10.
float byte_margin(float pattern_step, float entry_step, size_t length) {
  const float both = pattern_step * entry_step;
  return 3.4F * std::sqrt(pattern_step * pattern_step + entry_step * entry_step +
                          static_cast<float>(length) * both * both / 4);
}

std::vector<float> make_dither(size_t length, std::string_view purpose, float offset) {
  RandomStream random(1, purpose);
  std::vector<float> dither(length);
  // Short of 1, so that rounding cannot carry the largest value over the top code.
  for (float& value : dither) value = offset + 0.0001F + 0.9998F * random.uniform();
  return dither;
}

}  // namespace

CpuMatcher::CpuMatcher(std::span<const Buffer> batches, size_t keep) : batches_(batches) {
  for (const Buffer& batch : batches) {
    length_ = batch.shape().size();
    for (size_t p = 0; p < batch.count(); ++p) {
      patterns_.push_back(item(read(batch), batch, p));
      steps_.push_back(range(patterns_.back()).largest_size() / largest_pattern_code);
    }
  }
  best_ = Matrix<Match>({patterns_.size(), keep});
  locks_ = std::vector<std::mutex>(patterns_.size());
  use_bytes_ = length_ <= longest_code_row;
  if (!use_bytes_) return;
  codes_ = Matrix<std::uint8_t>({patterns_.size(), length_});
  const std::vector<float> dither = make_dither(length_, "pattern dither", pattern_code_offset);
  for (size_t p = 0; p < patterns_.size(); ++p) {
    quantize(patterns_[p], steps_[p] > 0 ? 1 / steps_[p] : 0, dither, codes_.row(p).data());
  }
  entry_dither_ = make_dither(length_, "entry dither", 0);
}

void CpuMatcher::match(const Buffer& entries, size_t first_index) {
  if (use_bytes_) {
    match_in_bytes(entries, first_index);
  } else {
    match_in_floats(entries, first_index);
  }
}

Matrix<Match> CpuMatcher::finish() {
  rank_matches(best_);
  return std::move(best_);
}

void CpuMatcher::match_in_floats(const Buffer& entries, size_t first_index) {
  const std::span<const float> entry_values = read(entries);
  const size_t width = entries.count();
  std::vector<float> scores;
  size_t number = 0;
  for (const Buffer& batch : batches_) {
    if (batch.count() == 0) continue;
    scores.resize(batch.count() * width);
    multiply_rows(read(batch).data(), entry_values.data(), {batch.count(), width}, length_,
                  scores.data());
    for (size_t p = 0; p < batch.count(); ++p, ++number) {
      const std::scoped_lock lock(locks_[number]);
      const std::span<Match> best = best_.row(number);
      const float margin = steps_[number] > 0 ? float_margin(length_) : 0;
      for (size_t e = 0; e < width; ++e) {
        const auto index = static_cast<std::int32_t>(first_index + e);
        if (!outranks({scores[p * width + e] + margin, index}, best.front())) continue;
        offer_match(best, {dot(patterns_[number], item(entry_values, entries, e)), index});
      }
    }
  }
}

void CpuMatcher::match_in_bytes(const Buffer& entries, size_t first_index) {
  const std::span<const float> entry_values = read(entries);
  const size_t width = entries.count();
  // One step for the chunk, so that a pattern's sums can be compared as they are.
  const float entry_step = std::max(range(entry_values).largest_size(), 1e-9F) / 127;
  Matrix<std::uint8_t> entry_codes({width, length_});
  for (size_t e = 0; e < width; ++e) {
    quantize(item(entry_values, entries, e), 1 / entry_step, entry_dither_,
             entry_codes.row(e).data());
  }

  constexpr size_t block = 1024;
  std::vector<std::int32_t> sums(std::min(block, patterns_.size()) * width);
  size_t rescored = 0;
  for (size_t p = 0; p < patterns_.size(); ++p) {
    if (p % block == 0) {
      multiply_rows(codes_.row(p).data(),
                    reinterpret_cast<const std::int8_t*>(entry_codes.values().data()),
                    {std::min(block, patterns_.size() - p), width}, length_, sums.data());
    }
    const std::span<const std::int32_t> row(&sums[p % block * width], width);
    const std::scoped_lock lock(locks_[p]);
    const std::span<Match> best = best_.row(p);
    if (steps_[p] == 0) {  // Every score of a row of zeros is 0.
      for (size_t e = 0; e < width; ++e)
        offer_match(best, {0, static_cast<std::int32_t>(first_index + e)});
      continue;
    }
    const double margin = byte_margin(steps_[p], entry_step, length_) + float_margin(length_);
    const auto limit = [&] {
      const double sum = (best.front().score - margin) / (double{steps_[p]} * entry_step);
      return static_cast<std::int32_t>(std::clamp(sum - 1, -2e9, 2e9));
    };
    for (size_t e = 0; (e = next_above(row, e, limit())) < width; ++e, ++rescored) {
      offer_match(best, {dot(patterns_[p], item(entry_values, entries, e)),
                         static_cast<std::int32_t>(first_index + e)});
    }
  }

  // The first entries fill the lists, so many are scored again however well candidates are
  // selected.
  const size_t filling = 50 * best_.values().size();
  offered_ += width * patterns_.size();
  rescored_ += rescored;
  if (rescored_ > filling + offered_ / 16) use_bytes_ = false;
}

}  // namespace kikudex::cpu
