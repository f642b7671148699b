#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "io/binary_file.hpp"
#include "io/images/decoders.hpp"
#include "scan/pattern_source.hpp"

namespace kikudex {
namespace {

int keep_tiff_message(TIFF* /*file*/, void* kept, const char* /*module*/, const char* format,
                      va_list values) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, values);
  if (kept != nullptr) *static_cast<std::string*>(kept) = text.data();
  return 1;
}

class TiffImage {
 public:
  explicit TiffImage(const std::filesystem::path& path) : path_(path) {
    TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, 8 * most_image_pixels);
    TIFFOpenOptionsSetErrorHandlerExtR(options, keep_tiff_message, &cause_);
    TIFFOpenOptionsSetWarningHandlerExtR(options, keep_tiff_message, nullptr);
    file_.reset(TIFFOpenExt(path.c_str(), "rm", options));
    TIFFOpenOptionsFree(options);
    require(file_ != nullptr);
  }

  Matrix<float> read() {
    const Shape shape = shape_of(TIFFTAG_IMAGELENGTH, TIFFTAG_IMAGEWIDTH);
    const std::optional<PixelType> type = grey_type();
    Matrix<float> image = type ? read_grey(shape, *type) : read_colours(shape);
    // A smaller second page is a preview.
    if (TIFFReadDirectory(file_.get()) != 0 &&
        field<std::uint32_t>(TIFFTAG_IMAGEWIDTH) == shape.columns) {
      refuse_image(path_, "it is a stack of several pages, and each needs a file of its own");
    }
    return image;
  }

 private:
  void require(bool success) const {
    if (!success) refuse_image(path_, cause_);
  }

  template <class T>
  T field(std::uint32_t tag) const {
    T value = 0;
    TIFFGetFieldDefaulted(file_.get(), tag, &value);
    return value;
  }

  Shape shape_of(std::uint32_t rows, std::uint32_t columns) const {
    return checked_image_shape(field<std::uint32_t>(rows), field<std::uint32_t>(columns), path_);
  }

  /// None for all that is not one plain number a pixel, which the library turns into 8-bit colours.
  std::optional<PixelType> grey_type() const {
    if (field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) != 1 ||
        field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_MINISBLACK) {
      return std::nullopt;
    }
    const auto format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const char* kind = format == SAMPLEFORMAT_IEEEFP ? "float"
                       : format == SAMPLEFORMAT_INT  ? "int"
                                                     : "uint";
    return pixel_type(kind + std::to_string(field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)));
  }

  Matrix<float> read_grey(Shape shape, PixelType type) {
    const bool tiled = TIFFIsTiled(file_.get()) != 0;
    const Shape block =
        tiled ? shape_of(TIFFTAG_TILELENGTH, TIFFTAG_TILEWIDTH) : Shape{1, shape.columns};
    std::string bytes(block.size() * type.bytes, '\0');
    Matrix<float> image(shape);
    for (size_t r = 0; r < shape.rows; r += block.rows) {
      for (size_t c = 0; c < shape.columns; c += block.columns) {
        const auto x = static_cast<std::uint32_t>(c), y = static_cast<std::uint32_t>(r);
        require((tiled ? TIFFReadTile(file_.get(), bytes.data(), x, y, 0, 0)
                       : TIFFReadScanline(file_.get(), bytes.data(), y, 0)) > 0);
        for (size_t i = 0; i < std::min(block.rows, shape.rows - r); ++i) {
          type.convert(&bytes[i * block.columns * type.bytes],
                       image.row(r + i).subspan(c, std::min(block.columns, shape.columns - c)));
        }
      }
    }
    // From ORIENTATION_TOPLEFT on. The transposed four are taken as the library takes them.
    constexpr std::array flips{Flip::none, Flip::horizontal, Flip::both, Flip::vertical};
    flip_images(image.values(), shape, flips[(field<std::uint16_t>(TIFFTAG_ORIENTATION) + 3) % 4]);
    return image;
  }

  Matrix<float> read_colours(Shape shape) {
    std::vector<std::uint32_t> colours(shape.size());
    require(TIFFReadRGBAImageOriented(file_.get(), static_cast<std::uint32_t>(shape.columns),
                                      static_cast<std::uint32_t>(shape.rows), colours.data(),
                                      ORIENTATION_TOPLEFT, 1) != 0);
    Matrix<float> image(shape);
    std::ranges::transform(colours, image.values().begin(), [](std::uint32_t colour) {
      return grey_of(TIFFGetR(colour), TIFFGetG(colour), TIFFGetB(colour));
    });
    return image;
  }

  const std::filesystem::path& path_;
  std::string cause_ = "it is damaged or cut off";
  std::unique_ptr<TIFF, void (*)(TIFF*)> file_{nullptr, TIFFClose};
};

}  // namespace

Matrix<float> read_tiff(const std::filesystem::path& path) { return TiffImage(path).read(); }

}  // namespace kikudex
