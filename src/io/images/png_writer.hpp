#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>

#include "core/matrix.hpp"

namespace kikudex {

/// Red, green, blue and opacity.
using Colour = std::array<std::uint8_t, 4>;

/// Throws InputError unless the name ends in .png.
void require_png_name(const std::filesystem::path& path);

/// The bytes of a PNG file.
std::string encode_png(const Matrix<Colour>& image);

/// From black to white between the values' lowest and highest half percent. What is not finite is
/// transparent.
Matrix<Colour> in_grey(const Matrix<float>& image);

}  // namespace kikudex
