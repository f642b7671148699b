// A TIFF file with a page for each point, or with a single page.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "io/images/tiff_file.hpp"
#include "io/scans/readers.hpp"

namespace kikudex {
namespace {

class PagePatterns : public PatternSource {
 public:
  PagePatterns(std::filesystem::path path, std::vector<std::uint64_t> offsets, Shape shape)
      : path_(std::move(path)), offsets_(std::move(offsets)), shape_(shape) {}

  Shape shape() const override { return shape_; }
  size_t count() const override { return offsets_.size(); }

  void read(size_t first, std::span<float> pixels) const override {
    TiffFile file(path_);
    for (size_t i = first; !pixels.empty(); ++i, pixels = pixels.subspan(shape_.size())) {
      file.go_to_page(offsets_.at(i));
      const Matrix<float> image = file.read();
      if (image.shape() != shape_) {
        throw RunError(fmt::format("{}: it has changed while it was read", path_.string()));
      }
      std::ranges::copy(image.values(), pixels.begin());
    }
  }

 private:
  std::filesystem::path path_;
  std::vector<std::uint64_t> offsets_;
  Shape shape_;
};

}  // namespace

ScanFile read_tiff_scan(const std::filesystem::path& path, Monitor& monitor) {
  TiffPages pages = TiffFile(path).find_pages();
  std::vector<std::uint64_t>& offsets = pages.offsets;
  const bool stack = offsets.size() > 1;
  TiffFile file(path);
  file.go_to_page(offsets.front());
  const Shape first = file.read().shape();
  const Shape shape = checked_pattern_shape(static_cast<double>(first.rows),
                                            static_cast<double>(first.columns), path.string());
  // A scan that was stopped may leave its last page unfinished.
  try {
    if (stack) {
      file.go_to_page(offsets.back());
      file.read();
    }
  } catch (const InputError&) {
    offsets.pop_back();
    pages.damage = "a page is unfinished";
  }
  if (!pages.damage.empty()) {
    monitor.warn(fmt::format(
        "{} is cut off or damaged ({}); only its first {} read", path.string(), pages.damage,
        offsets.size() == 1 ? "page is" : with_commas(offsets.size()) + " pages are"));
  }

  ScanFile scan;
  scan.format = stack ? "tiff-stack" : "image";
  scan.patterns = std::make_unique<PagePatterns>(path, offsets, shape);
  if (!stack) {
    scan.map_shape = Shape{1, 1};
    scan.step = Micrometres{1, 1};
  }
  const auto tag_of = [&](size_t page) {
    file.go_to_page(offsets[page]);
    return file.private_text(aztec_tiff_tag);
  };
  take_aztec_geometry(scan, tag_of, path.string(), monitor);
  return scan;
}

}  // namespace kikudex
