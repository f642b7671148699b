// A folder with an image for each point, or a single image.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/text.hpp"
#include "io/images/image_file.hpp"
#include "io/images/tiff_file.hpp"
#include "io/scans/placement.hpp"
#include "io/scans/readers.hpp"

namespace kikudex {
namespace {

using ImagePaths = std::vector<std::filesystem::path>;

class ImagePatterns : public PatternSource {
 public:
  explicit ImagePatterns(ImagePaths files) : files_(std::move(files)) {
    const Shape first = read_image(files_.front()).shape();
    shape_ = checked_pattern_shape(static_cast<double>(first.rows),
                                   static_cast<double>(first.columns), files_.front().string());
  }

  Shape shape() const override { return shape_; }
  size_t count() const override { return files_.size(); }

  void read(size_t first, std::span<float> pixels) const override {
    for (size_t i = first; !pixels.empty(); ++i, pixels = pixels.subspan(shape_.size())) {
      const Matrix<float> image = read_image(files_.at(i));
      if (image.shape() != shape_) {
        throw InputError(fmt::format(
            "{}: it has {} pixels, but {} has {}; keep only the scan's patterns in the folder",
            files_[i].string(), to_string(image.shape()), files_.front().filename().string(),
            to_string(shape_)));
      }
      std::ranges::copy(image.values(), pixels.begin());
    }
  }

 private:
  ImagePaths files_;
  Shape shape_;
};

/// What the names of one series share: all but their numbers.
std::string series_of(const std::filesystem::path& file) {
  std::string series;
  for (const char letter : lower_case(file.stem().string())) {
    if (letter >= '0' && letter <= '9') {
      if (!series.ends_with('#')) series += '#';
    } else if (letter != '-' && letter != '.' && letter != ',') {
      series += letter;
    }
  }
  return series;
}

/// Beside a numbered series, an image with a name of its own is a background, a mask or a map.
void keep_series(ImagePaths& files, const std::string& folder, Monitor& monitor) {
  std::map<std::string, size_t> sizes;
  for (const std::filesystem::path& file : files) ++sizes[series_of(file)];
  const size_t singles =
      std::ranges::count_if(sizes, [](const auto& size) { return size.second == 1; });
  if (singles > 0 && singles < sizes.size()) {
    const auto single = [&](const std::filesystem::path& file) {
      return sizes[series_of(file)] == 1;
    };
    monitor.note(fmt::format("{}: leaving out {} not named like the others, such as {}", folder,
                             singles == 1 ? "an image" : fmt::format("{} images", singles),
                             std::ranges::find_if(files, single)->filename().string()));
    std::erase_if(files, single);
  }
  if (sizes.size() - singles > 1) {
    monitor.warn(
        fmt::format("{} holds {} series of images, from {} to {}; all are taken as one scan",
                    folder, sizes.size() - singles, files.front().filename().string(),
                    files.back().filename().string()));
  }
  const auto twice =
      std::ranges::adjacent_find(files, {}, [](const auto& file) { return file.stem(); });
  if (twice != files.end()) {
    throw InputError(
        fmt::format("{}: it holds both {} and {}; keep one kind of image in the folder", folder,
                    twice[0].filename().string(), twice[1].filename().string()));
  }
}

/// A scan that was stopped may leave its last image unfinished.
void drop_unfinished(ImagePaths& files, Monitor& monitor) {
  if (files.size() < 2) return;
  try {
    read_image(files.back());
  } catch (const InputError&) {
    monitor.warn(fmt::format("{} is cut off or damaged, and is left out", files.back().string()));
    files.pop_back();
  }
}

}  // namespace

ScanFile read_image_folder(const std::filesystem::path& folder, Monitor& monitor) {
  ScanFile scan;
  scan.format = "images";
  ImagePaths files = scan.linked_files = list_images(folder);
  if (files.empty()) {
    throw InputError(
        fmt::format("{}: this folder holds no TIFF, PNG, BMP or JPEG images; name "
                    "the scan's file, or the folder of its patterns",
                    folder.string()));
  }
  keep_series(files, folder.string(), monitor);
  NamedPlaces places = places_in_names(files, folder.string(), monitor);
  drop_unfinished(files, monitor);
  scan.patterns = std::make_unique<ImagePatterns>(files);
  const auto tag_of = [&](size_t i) {
    return is_tiff_file(files[i]) ? TiffFile(files[i]).private_text(aztec_tiff_tag) : "";
  };
  take_aztec_geometry(scan, tag_of, folder.string(), monitor);
  scan.bare_numbers = std::move(places.bare_numbers);
  if (!places.positions.empty() && !place_at_positions(scan, places.positions)) {
    monitor.warn(
        fmt::format("{}: the positions in the images' names repeat or do not form a grid, so "
                    "the images are taken in the order of their names",
                    folder.string()));
  }
  scan.step.reset();  // The names have no unit.
  return scan;
}

ScanFile read_one_image(const std::filesystem::path& path, Monitor& monitor) {
  if (is_tiff_file(path)) return read_tiff_scan(path, monitor);
  ScanFile scan;
  scan.format = "image";
  scan.patterns = std::make_unique<ImagePatterns>(ImagePaths{path});
  scan.map_shape = Shape{1, 1};
  scan.step = Micrometres{1, 1};
  return scan;
}

}  // namespace kikudex
