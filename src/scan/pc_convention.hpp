#pragma once

#include <cstdint>

namespace kikudex {

/// Whose way of giving a pattern centre; docs/conventions.md has the formulae.
enum class PcConvention : std::uint8_t { bruker, edax, oxford, emsoft4, emsoft5 };

}  // namespace kikudex
