// Windows bitmaps without compression: 1, 4 or 8 bits with a palette, and 24 or 32 bits without.

#include <fmt/format.h>

#include <array>
#include <cstdlib>

#include "io/binary_file.hpp"
#include "io/images/decoders.hpp"

namespace kikudex {

Matrix<float> decode_bmp(std::string_view bytes, const std::filesystem::path& path) {
  constexpr size_t file_header = 14, least_info_header = 40;
  if (bytes.size() < file_header + least_info_header) refuse_image(path, "it is cut off");
  const size_t start = number_at<std::uint32_t>(bytes, 10);
  const size_t info_header = number_at<std::uint32_t>(bytes, 14);
  const std::int64_t height = number_at<std::int32_t>(bytes, 22);
  const size_t bits = number_at<std::uint16_t>(bytes, 28);
  const auto compression = number_at<std::uint32_t>(bytes, 30);
  // Method 3 only gives the order of the channels, which does not change their mean.
  const bool plain = compression == 0 || (compression == 3 && bits == 32 && bytes.size() > 57 &&
                                          number_at<std::uint8_t>(bytes, 57) == 0);
  if (info_header < least_info_header || !plain ||
      (bits != 1 && bits != 4 && bits != 8 && bits != 24 && bits != 32)) {
    refuse_image(path, fmt::format("it is a compressed or unusual BMP of {} bits", bits));
  }
  const Shape shape =
      checked_image_shape(std::abs(height), number_at<std::int32_t>(bytes, 18), path);
  const size_t stride = round_up(shape.columns * bits, 32) / 8;
  if (start + stride * shape.rows > bytes.size()) refuse_image(path, "it is cut off");

  const auto byte = [&](size_t place) { return number_at<std::uint8_t>(bytes, place); };
  const auto colour = [&](size_t place) {
    return grey_of(byte(place + 2), byte(place + 1), byte(place));
  };
  std::array<float, 256> palette{};
  for (size_t i = 0, place = file_header + info_header; i < palette.size() && place + 4 <= start;
       ++i, place += 4) {
    palette[i] = colour(place);
  }
  Matrix<float> image(shape);
  for (size_t r = 0; r < shape.rows; ++r) {
    const size_t row = start + stride * (height > 0 ? shape.rows - 1 - r : r);
    for (size_t c = 0; c < shape.columns; ++c) {
      const size_t place = row + c * bits / 8;
      image(r, c) = bits > 8
                        ? colour(place)
                        : palette[(byte(place) >> (8 - bits - c * bits % 8)) & ((1U << bits) - 1)];
    }
  }
  return image;
}

}  // namespace kikudex
