#pragma once

#include <cstdint>
#include <functional>
#include <vector>
#include "core/thread_pool.hpp"

namespace kikudex {

using Genome = std::vector<float>;

struct EvolutionSettings {
  std::size_t population = 100;  ///< At least 10.
  size_t generations = 1000;
  double mutation = 0.1;  ///< The standard deviation of a gene's change.
  std::uint64_t seed = 1;
};

/// Higher is better, and NaN is worst. Any thread may call.
using Fitness = std::function<double(const Genome&)>;

struct Champion {
  Genome genome;
  double fitness = 0;  ///< By the judge.
};

/// Elitist evolution, from a genome of zeros and others of standard normal genes. In each
/// generation the best tenth stays, the last tenth is drawn afresh, and each of the others is
/// crossed with one of the best and mutated in 15% of its genes.
///
/// trials(generation) gives the fitness within that generation. Its winner is then scored by
/// `judge`, which never changes, so that a lucky trial cannot make a champion.
Champion evolve(size_t genes, const EvolutionSettings& settings,
                const std::function<Fitness(size_t)>& trials, const Fitness& judge,
                ThreadPool& pool);

}  // namespace kikudex
