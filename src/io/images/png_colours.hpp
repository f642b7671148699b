#pragma once

#include <filesystem>
#include "io/images/png_writer.hpp"

namespace kikudex {

/// Of a PNG file of any kind, in 8 bits; opaque if it says nothing of that.
Matrix<Colour> read_png_colours(const std::filesystem::path& path);

}  // namespace kikudex
