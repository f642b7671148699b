#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kikudex {

/// Whose way of giving a pattern centre; docs/conventions.md has the formulae.
enum class PcConvention : std::uint8_t { bruker, edax, oxford, emsoft4, emsoft5 };

/// In the same order.
inline constexpr std::array<std::string_view, 5> pc_convention_names{"bruker", "edax", "oxford",
                                                                     "emsoft4", "emsoft5"};

inline std::string_view name_of(PcConvention convention) {
  return pc_convention_names.at(static_cast<size_t>(convention));
}

}  // namespace kikudex
