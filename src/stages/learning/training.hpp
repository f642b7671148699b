#pragma once

#include <string>
#include <vector>
#include "stages/stack_run.hpp"

namespace kikudex {

enum class TrainingMethod : std::uint8_t { descent, evolution };

struct TrainingSettings {
  TrainingMethod method = TrainingMethod::descent;
  size_t steps = 0;  ///< Or generations.
  double rate = 0;   ///< Or the size of a mutation.
  double momentum = 0;
  size_t batch = 0;
  size_t population = 0;
  std::uint64_t seed = 0;
};

/// From the table [train].
TrainingSettings read_training(Parameters& table);

struct Network {
  std::vector<Parameters> stages;  ///< With the settings that were found, and no network in them.
  std::vector<Weight> weights;
  /// The settings that were found, as "stages.0.sigma = 1.25".
  std::vector<std::string> found{};
  // Mean squared errors on a fixed sample of the images.
  double first_error = 0;
  double last_error = 0;
};

/// Two stacks of equal length: what goes in, and what should come out.
struct TrainingData {
  ArraySource input;
  ArraySource target;
};

/// Finds the weights, and by evolution also the settings given as { from, to }, that make the mean
/// squared error least. The result does not depend on the threads. Calls `checked` with the files
/// that the stages read, once all is known to fit.
Network train(const Parameters& stages, ChainState start, const TrainingData& training_data,
              const TrainingSettings& settings, const Workers& workers,
              const std::function<void(const ChainState&)>& checked);

}  // namespace kikudex
