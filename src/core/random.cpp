#include "core/random.hpp"

#include <cmath>
#include <numbers>
#include <stdexcept>

#include "core/hash.hpp"

namespace kikudex {
namespace {

struct ShiftRegister {
  int feedback;
  int right;
  int left;
  std::uint32_t least;  ///< The bits below this one are not part of the state.
};

constexpr std::array<ShiftRegister, 4> shift_registers{
    {{6, 13, 18, 2}, {2, 27, 2, 8}, {13, 21, 7, 16}, {3, 12, 13, 128}}};

}  // namespace

RandomStream::RandomStream(std::uint64_t seed, std::string_view purpose, std::uint64_t index) {
  std::uint64_t key = hash_bytes(std::as_bytes(std::span(purpose)), seed);
  for (std::size_t i = 0; i < state_.size(); ++i) {
    key = hash_bytes(std::as_bytes(std::span(&index, 1)), key);
    state_[i] = static_cast<std::uint32_t>(key);
    if (state_[i] < shift_registers[i].least) state_[i] += shift_registers[i].least;
  }
}

RandomStream::RandomStream(const std::array<std::uint32_t, 4>& state) : state_(state) {
  for (std::size_t i = 0; i < state_.size(); ++i) {
    if (state_[i] < shift_registers[i].least) {
      throw std::invalid_argument("the words of an LFSR113 state must exceed 1, 7, 15 and 127");
    }
  }
}

std::uint32_t RandomStream::next() {
  std::uint32_t output = 0;
  for (std::size_t i = 0; i < state_.size(); ++i) {
    const auto [feedback, right, left, least] = shift_registers[i];
    std::uint32_t& z = state_[i];
    z = ((z & ~(least - 1)) << left) ^ (((z << feedback) ^ z) >> right);
    output ^= z;
  }
  return output;
}

// A float holds 24 bits; with more, rounding could give exactly 1.
float RandomStream::uniform() { return static_cast<float>(next() >> 8) * 0x1p-24F; }

double RandomStream::normal() {
  const float radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi_v<float> * uniform());
}

Quaternion RandomStream::rotation() {
  return normalized(Quaternion{normal(), normal(), normal(), normal()});
}

}  // namespace kikudex
