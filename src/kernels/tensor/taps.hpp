#pragma once

#include <cstdint>
#include <vector>
#include "kernels/backend.hpp"
#include "kernels/tensor/tensor_ops.hpp"

namespace kikudex {

/// A sparse linear map, as it is put together on the host. Whatever moves, repeats, picks or blends
/// values by fixed rules is one.
class SparseMap {
 public:
  static constexpr size_t most_values = 100'000'000;

  /// Throws InputError if either number is above the limit.
  SparseMap(size_t inputs, size_t outputs);

  size_t inputs() const { return inputs_; }

  /// Adds weight x[input] to an output. Terms are summed in the order in which they were added.
  void add(size_t output, size_t input, double weight = 1);

  SparseMap adjoint() const;
  Taps upload(Backend& backend) const;

 private:
  struct Term {
    std::uint32_t output;
    std::uint32_t input;
    float weight;
  };

  size_t inputs_;
  size_t outputs_;
  std::vector<Term> terms_;
};

}  // namespace kikudex
