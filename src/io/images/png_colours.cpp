#include "io/images/png_colours.hpp"

#include <png.h>
#include <memory>
#include "io/files.hpp"
#include "io/images/decoders.hpp"

namespace kikudex {

Matrix<Colour> read_png_colours(const std::filesystem::path& path) {
  require_readable(path);
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  const std::unique_ptr<png_image, void (*)(png_imagep)> guard(&png, png_image_free);
  if (png_image_begin_read_from_file(&png, path.c_str()) == 0) refuse_image(path, png.message);
  png.format = PNG_FORMAT_RGBA;
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  Matrix<Colour> image(checked_image_shape(png.height, png.width, path));
  if (png_image_finish_read(&png, nullptr, image.values().data(), 0, nullptr) == 0) {
    refuse_image(path, png.message);
  }
  return image;
}

}  // namespace kikudex
