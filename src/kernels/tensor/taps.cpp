#include "kernels/tensor/taps.hpp"

#include <algorithm>
#include <bit>
#include "core/text.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {

SparseMap::SparseMap(size_t inputs, size_t outputs) : inputs_(inputs), outputs_(outputs) {
  if (std::max(inputs, outputs) > most_values) {
    throw InputError("a stage would work on " + with_commas(std::max(inputs, outputs)) +
                     " values at once, and the limit is " + with_commas(most_values) +
                     "; use smaller images");
  }
}

void SparseMap::add(size_t output, size_t input, double weight) {
  terms_.push_back({static_cast<std::uint32_t>(output), static_cast<std::uint32_t>(input),
                    static_cast<float>(weight)});
}

SparseMap SparseMap::adjoint() const {
  SparseMap transpose(outputs_, inputs_);
  for (const Term& term : terms_) transpose.add(term.input, term.output, term.weight);
  return transpose;
}

Taps SparseMap::upload(Backend& backend) const {
  std::vector<std::uint32_t> lengths(outputs_);
  std::vector<float> places(outputs_), weights(outputs_);
  for (const Term& term : terms_) {
    const size_t row = lengths[term.output]++ * outputs_;
    if (row == places.size()) {
      places.resize(row + outputs_);
      weights.resize(row + outputs_);
    }
    places[row + term.output] = std::bit_cast<float>(term.input);
    weights[row + term.output] = term.weight;
  }
  const Shape row{1, outputs_};
  return {inputs_, outputs_, backend.upload(places, row), backend.upload(weights, row)};
}

}  // namespace kikudex
