#include <algorithm>

#include "kernels/reference/reference.hpp"

namespace kikudex::reference {

Matrix<Match> best_matches(const Matrix<float>& patterns, const Matrix<float>& entries,
                           size_t keep) {
  Matrix<Match> best({patterns.rows(), keep});
  std::vector<Match> all(entries.rows());
  for (size_t p = 0; p < patterns.rows(); ++p) {
    for (size_t e = 0; e < entries.rows(); ++e) {
      double score = 0;
      for (size_t i = 0; i < patterns.columns(); ++i) {
        score += double{patterns(p, i)} * entries(e, i);
      }
      all[e] = {static_cast<float>(score), static_cast<std::int32_t>(e)};
    }
    std::ranges::partial_sort_copy(all, best.row(p), outranks);
  }
  return best;
}

}  // namespace kikudex::reference
