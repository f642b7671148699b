#include "io/images/image_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "io/files.hpp"
#include "io/images/decoders.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {
namespace {

enum class ImageKind : std::uint8_t { none, bmp, jpeg, png, tiff };

ImageKind image_kind(const std::filesystem::path& path) {
  const std::string start = first_bytes(path, 18);
  const auto starts_with = [&](std::string_view magic) { return start.starts_with(magic); };
  if (starts_with("\x89PNG\r\n")) return ImageKind::png;
  if (starts_with("\xff\xd8\xff")) return ImageKind::jpeg;
  if (starts_with({"II*\0", 4}) || starts_with({"MM\0*", 4}) || starts_with({"II+\0", 4}) ||
      starts_with({"MM\0+", 4})) {
    return ImageKind::tiff;
  }
  // Two letters alone would match too much; the size of the second header is below 256.
  const bool bitmap = starts_with("BM") && start.ends_with(std::string_view("\0\0\0", 3));
  return bitmap ? ImageKind::bmp : ImageKind::none;
}

}  // namespace

void refuse_image(const std::filesystem::path& path, std::string_view cause) {
  throw InputError(fmt::format("{}: this image cannot be read ({}); save it again, as PNG or TIFF",
                               path.string(), cause));
}

Shape checked_image_shape(std::int64_t rows, std::int64_t columns,
                          const std::filesystem::path& path) {
  if (rows < 1 || columns < 1 || rows > std::int64_t{most_image_pixels} / columns) {
    refuse_image(path, fmt::format("it claims {} x {} pixels, and the limit is {} in all", rows,
                                   columns, with_commas(most_image_pixels)));
  }
  return {static_cast<size_t>(rows), static_cast<size_t>(columns)};
}

Matrix<float> read_image(const std::filesystem::path& path) {
  constexpr size_t most_bytes = 9 * most_image_pixels;
  switch (image_kind(path)) {
    case ImageKind::bmp:
      return decode_bmp(read_file(path, most_bytes), path);
    case ImageKind::jpeg:
      return decode_jpeg(read_file(path, most_bytes), path);
    case ImageKind::png:
      return decode_png(read_file(path, most_bytes), path);
    case ImageKind::tiff:
      return read_tiff(path);
    case ImageKind::none:
      break;
  }
  refuse_image(path, "it is not a TIFF, PNG, BMP or JPEG file");
}

bool is_image_file(const std::filesystem::path& path) {
  return image_kind(path) != ImageKind::none;
}

bool is_tiff_file(const std::filesystem::path& path) { return image_kind(path) == ImageKind::tiff; }

std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder) {
  constexpr std::array endings{".tif", ".tiff", ".png", ".bmp", ".jpg", ".jpeg"};
  std::vector<std::filesystem::path> images = list_files(folder);
  std::erase_if(images, [&](const std::filesystem::path& path) {
    return std::ranges::find(endings, ending_of(path)) == endings.end();
  });
  return images;
}

}  // namespace kikudex
