#pragma once

#include <functional>
#include <string_view>
#include "core/thread_pool.hpp"
#include "kernels/backend.hpp"

namespace kikudex {

/// The patterns that are timed, and the dictionary that the rate of exhaustive search stands for.
inline constexpr Shape timed_shape{60, 60};
inline constexpr size_t timed_entries = 333227;

using RateSink = std::function<void(std::string_view operation, double patterns_per_second)>;

/// Times each operation of indexing as a search calls it: in batches, from all threads at once,
/// with its transfers. `operators` is the symmetry for the von Mises-Fisher fit.
void measure_rates(Backend& backend, ThreadPool& pool, const std::vector<Quaternion>& operators,
                   const RateSink& sink);

}  // namespace kikudex
