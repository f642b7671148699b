#pragma once

#include <array>
#include <span>

#include "core/matrix.hpp"
#include "core/pixel_kind.hpp"

namespace kikudex {

/// The mean intensity in the top, middle and bottom third of one pattern as its file stores it.
/// A pattern of H rows is divided at the rows H / 3 and 2 H / 3, rounded down. This runs on the
/// host with every back end, because the pattern has just been read there.
std::array<float, 3> virtual_detectors(std::span<const std::byte> stored, PixelKind kind,
                                       Shape shape);

}  // namespace kikudex
