#pragma once

// What read_image() chooses from. Messages call the file by its path.

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "core/matrix.hpp"

namespace kikudex {

inline constexpr size_t most_image_pixels = size_t{8192} * 8192;

Matrix<float> decode_bmp(std::string_view bytes, const std::filesystem::path& path);
Matrix<float> decode_jpeg(std::string_view bytes, const std::filesystem::path& path);
Matrix<float> decode_png(std::string_view bytes, const std::filesystem::path& path);
Matrix<float> read_tiff(const std::filesystem::path& path);

/// Throws InputError unless an image of this size is within the limit.
Shape checked_image_shape(std::int64_t rows, std::int64_t columns,
                          const std::filesystem::path& path);

[[noreturn]] void refuse_image(const std::filesystem::path& path, std::string_view cause);

inline float grey_of(unsigned red, unsigned green, unsigned blue) {
  return static_cast<float>(red + green + blue) / 3;
}

}  // namespace kikudex
