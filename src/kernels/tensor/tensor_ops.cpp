#include "kernels/tensor/tensor_ops.hpp"

#include <algorithm>
#include <numeric>
#include "core/factorial.hpp"

namespace kikudex {

std::vector<size_t> nth_order(std::uint64_t rank, size_t tiles) {
  std::vector<size_t> order(tiles);
  std::iota(order.begin(), order.end(), 0);
  for (auto slot = order.begin(); slot != order.end(); ++slot) {
    const auto rest =
        static_cast<std::uint64_t>(factorial(static_cast<int>(order.end() - slot - 1)));
    std::rotate(slot, slot + rank / rest, slot + rank / rest + 1);
    rank %= rest;
  }
  return order;
}

}  // namespace kikudex
