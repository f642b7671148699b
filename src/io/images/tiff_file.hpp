#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/matrix.hpp"

struct tiff;  // NOLINT(readability-identifier-naming): this is libtiff's name.

namespace kikudex {

/// The pages of a TIFF file that are images of their own, and not previews or masks.
struct TiffPages {
  std::vector<std::uint64_t> offsets;
  /// Why the pages after these cannot be found. Empty if the file is whole.
  std::string damage;
};

/// An open TIFF file, which starts on its first page. Only one thread may use it at a time.
class TiffFile {
 public:
  explicit TiffFile(std::filesystem::path path);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  /// Call this first, and then go to one of the pages. There is at least one.
  TiffPages find_pages();
  void go_to_page(std::uint64_t offset);

  /// The page's grey levels, at their full depth.
  Matrix<float> read();
  /// What the page holds under a tag that the TIFF standard does not define. Empty if nothing.
  std::string private_text(std::uint32_t tag) const;

 private:
  void require(bool success) const;

  std::filesystem::path path_;
  std::string cause_ = "it is damaged or cut off";
  std::unique_ptr<tiff, void (*)(tiff*)> file_;
};

}  // namespace kikudex
