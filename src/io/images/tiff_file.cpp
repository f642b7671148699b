#include "io/images/tiff_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <utility>

#include "io/images/decoders.hpp"
#include "io/images/tiff_pixels.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {
namespace {

int keep_tiff_message(TIFF* /*file*/, void* kept, const char* /*module*/, const char* format,
                      va_list values) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, values);
  if (kept != nullptr) *static_cast<std::string*>(kept) = text.data();
  return 1;
}

/// The number of images by ImageJ's description of a stack, and else zero.
size_t imagej_image_count(TIFF* file) {
  const char* stored = "";
  TIFFGetField(file, TIFFTAG_IMAGEDESCRIPTION, &stored);
  const std::string_view text = stored, key = "\nimages=";
  size_t count = 0;
  if (const size_t found = text.find(key);
      text.starts_with("ImageJ=") && found != std::string_view::npos) {
    std::from_chars(text.data() + found + key.size(), text.data() + text.size(), count);
  }
  return count;
}

}  // namespace

TiffFile::TiffFile(std::filesystem::path path) : path_(std::move(path)), file_(nullptr, TIFFClose) {
  TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
  TIFFOpenOptionsSetMaxSingleMemAlloc(options, 8 * most_image_pixels);
  TIFFOpenOptionsSetErrorHandlerExtR(options, keep_tiff_message, &cause_);
  TIFFOpenOptionsSetWarningHandlerExtR(options, keep_tiff_message, nullptr);
  file_.reset(TIFFOpenExt(path_.c_str(), "rm", options));
  TIFFOpenOptionsFree(options);
  require(file_ != nullptr);
}

TiffPages TiffFile::find_pages() {
  TIFF* file = file_.get();
  const std::uint64_t first_page = TIFFCurrentDirOffset(file);
  const size_t described = imagej_image_count(file);
  TiffPages pages;
  std::vector<Shape> shapes;
  for (bool more = true; more;) {
    if ((tiff_field<std::uint32_t>(file, TIFFTAG_SUBFILETYPE) &
         (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
      pages.offsets.push_back(TIFFCurrentDirOffset(file));
      shapes.push_back({tiff_field<std::uint32_t>(file, TIFFTAG_IMAGELENGTH),
                        tiff_field<std::uint32_t>(file, TIFFTAG_IMAGEWIDTH)});
    }
    if (TIFFLastDirectory(file) != 0) break;
    more = TIFFReadDirectory(file) != 0;
    if (!more) pages.damage = cause_;
  }
  if (pages.offsets.empty()) pages.offsets = {first_page};
  // Smaller pages at the end are previews, even if they are not marked so.
  while (shapes.size() > 1 && shapes.back().size() < shapes.front().size()) {
    shapes.pop_back();
    pages.offsets.pop_back();
  }
  const auto other = std::ranges::adjacent_find(shapes, std::not_equal_to());
  if (other != shapes.end()) {
    refuse_image(path_,
                 fmt::format("its page {} has {} pixels, but the page before has {}",
                             other - shapes.begin() + 2, to_string(other[1]), to_string(other[0])));
  }
  if (described > pages.offsets.size()) {
    throw InputError(fmt::format(
        "{}: ImageJ saved {} images in it, but it has TIFF pages for only {}. It is cut off, or it "
        "is larger than 4 GB; copy it again, or save the stack as BigTIFF or as a folder of images",
        path_.string(), described, pages.offsets.size()));
  }
  return pages;
}

void TiffFile::go_to_page(std::uint64_t offset) {
  require(TIFFSetSubDirectory(file_.get(), offset) != 0);
}

Matrix<float> TiffFile::read() {
  std::optional<Matrix<float>> image = read_tiff_pixels(file_.get(), path_);
  if (!image) refuse_image(path_, cause_);
  return std::move(*image);
}

std::string TiffFile::private_text(std::uint32_t tag) const {
  // The library hands over a tag that it does not know as a count of 32 bits and the values.
  const TIFFField* field = TIFFFindField(file_.get(), tag, TIFF_ANY);
  std::uint32_t count = 0;
  const char* bytes = nullptr;
  if (field == nullptr || TIFFFieldIsAnonymous(field) == 0 ||
      TIFFDataWidth(TIFFFieldDataType(field)) != 1 ||
      TIFFGetField(file_.get(), tag, &count, &bytes) == 0 || bytes == nullptr) {
    return "";
  }
  return {bytes, std::find(bytes, bytes + count, '\0')};
}

void TiffFile::require(bool success) const {
  if (!success) refuse_image(path_, cause_);
}

Matrix<float> read_tiff(const std::filesystem::path& path) {
  TiffFile file(path);
  const TiffPages pages = file.find_pages();
  if (pages.offsets.size() > 1) {
    throw InputError(
        fmt::format("{}: it is a stack of {} pages, where one image is expected; give each page a "
                    "file of its own, or name this file as scan.file if it is the scan",
                    path.string(), pages.offsets.size()));
  }
  file.go_to_page(pages.offsets.front());
  return file.read();
}

}  // namespace kikudex
