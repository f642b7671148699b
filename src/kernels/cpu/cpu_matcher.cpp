#include "kernels/cpu/cpu_matcher.hpp"

#include <dnnl.h>
#include <fmt/format.h>
#include <omp.h>

#include <cmath>
#include <limits>

#include "core/error.hpp"
#include "kernels/cpu/host_storage.hpp"
#include "kernels/cpu/simd.hpp"

namespace kikudex::cpu {
namespace {

/// scores[p, e] = patterns[p] . entries[e]
void multiply_rows(const Buffer& patterns, const Buffer& entries, std::span<float> scores) {
  omp_set_num_threads(1);  // The pool already has a thread on every core.
  const auto rows = static_cast<dnnl_dim_t>(patterns.count());
  const auto columns = static_cast<dnnl_dim_t>(entries.count());
  const auto length = static_cast<dnnl_dim_t>(entries.shape().size());
  const dnnl_status_t status =
      dnnl_sgemm('N', 'T', rows, columns, length, 1, read(patterns).data(), length,
                 read(entries).data(), length, 0, scores.data(), columns);
  if (status != dnnl_success) {
    throw RunError(fmt::format("oneDNN's matrix product failed with status {}; is memory short?",
                               static_cast<int>(status)));
  }
}

void insert_match(std::span<Match> best, const Match& match) {
  if (!outranks(match, best.back())) return;
  size_t place = best.size() - 1;
  for (; place > 0 && outranks(match, best[place - 1]); --place) best[place] = best[place - 1];
  best[place] = match;
}

}  // namespace

CpuMatcher::CpuMatcher(std::span<const Buffer> batches, size_t keep) : batches_(batches) {
  for (const Buffer& batch : batches) {
    // Rounding errors in a sum of n terms add up like a random walk, to sqrt(n) half-epsilons at
    // the most in the usual case; this allows 16 times that. A row of zeros is exact.
    const float unit_margin = 8 * std::sqrt(static_cast<float>(batch.shape().size())) *
                              std::numeric_limits<float>::epsilon();
    for (size_t p = 0; p < batch.count(); ++p) {
      const std::span<const float> pattern = item(read(batch), batch, p);
      margins_.push_back(unit_margin * std::sqrt(dot(pattern, pattern)));
    }
  }
  best_ = Matrix<Match>({margins_.size(), keep});
  locks_ = std::vector<std::mutex>(margins_.size());
}

void CpuMatcher::match(const Buffer& entries, size_t first_index) {
  const std::span<const float> entry_values = read(entries);
  std::vector<float> scores;
  size_t number = 0;
  for (const Buffer& batch : batches_) {
    if (batch.count() == 0) continue;
    scores.resize(batch.count() * entries.count());
    multiply_rows(batch, entries, scores);
    const std::span<const float> patterns = read(batch);
    for (size_t p = 0; p < batch.count(); ++p, ++number) {
      const std::scoped_lock lock(locks_[number]);
      const std::span<Match> best = best_.row(number);
      const float* rough = &scores[p * entries.count()];
      const float margin = margins_[number];
      for (size_t e = 0; e < entries.count(); ++e) {
        const auto index = static_cast<std::int32_t>(first_index + e);
        if (!outranks({rough[e] + margin, index}, best.back())) continue;
        insert_match(best, {dot(item(patterns, batch, p), item(entry_values, entries, e)), index});
      }
    }
  }
}

}  // namespace kikudex::cpu
