// NumPy's .npy: a header that is a Python dictionary, and then the array without gaps.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <regex>
#include <utility>

#include "core/text.hpp"
#include "io/binary_file.hpp"
#include "io/scans/readers.hpp"

namespace kikudex {
namespace {

struct NumpyHeader {
  size_t start = 0;  ///< Of the array.
  PixelType type{};
  bool fortran_order = false;
  std::vector<size_t> extents;
};

NumpyHeader read_numpy_header(const BinaryFile& file) {
  constexpr size_t longest_header = 10'000;  // NumPy's own limit.
  const std::string opening = file.read(0, 12);
  const int version = number_at<std::uint8_t>(opening, 6);
  const size_t text_start = version == 1 ? 10 : 12;
  const size_t length =
      version == 1 ? number_at<std::uint16_t>(opening, 8) : number_at<std::uint32_t>(opening, 8);
  const auto refuse = [&] {
    file.fail("its header is cut off or damaged; save the array again with numpy.save");
  };
  if (version < 1 || version > 3 || length > longest_header || text_start + length > file.size())
    refuse();
  std::string text = file.read(text_start, length);
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\'' || letter == '"'; });

  NumpyHeader header;
  header.start = text_start + length;
  std::smatch parts;
  if (!std::regex_search(text, parts, std::regex("fortran_order:(True|False)"))) refuse();
  header.fortran_order = parts[1] == "True";
  if (!std::regex_search(text, parts, std::regex(R"(shape:\(([\dL,]{0,200})\))"))) refuse();
  const std::string sizes = parts[1];
  for (size_t i = 0; i < sizes.size(); i = std::min(sizes.find(',', i), sizes.size()) + 1) {
    size_t& extent = header.extents.emplace_back();
    if (std::from_chars(&sizes[i], sizes.data() + sizes.size(), extent).ec != std::errc()) refuse();
  }

  std::optional<PixelType> type;
  if (std::regex_search(text, parts, std::regex("descr:([<>|=]?)([buif])([1248])[,}]"))) {
    const char* kind = parts[2] == "f" ? "float" : parts[2] == "i" ? "int" : "uint";
    type = stored_pixel_type(kind, 8 * std::stoul(parts[3]),
                             parts[1] == ">" ? std::endian::big : std::endian::little);
  }
  if (!type) {
    file.fail(
        "patterns must be integers or floating-point numbers of up to 64 bits; convert the array "
        "with astype, and save it again");
  }
  header.type = *type;
  return header;
}

/// In Fortran's order the first axis runs fastest, so each pixel has a whole map of its own.
class FortranPatterns : public PatternSource {
 public:
  FortranPatterns(BinaryFile file, const NumpyHeader& header, Shape map, Shape shape)
      : file_(std::move(file)),
        start_(header.start),
        type_(header.type),
        map_(map),
        shape_(shape) {}

  Shape shape() const override { return shape_; }
  size_t count() const override { return map_.size(); }

  void read(size_t first, std::span<float> pixels) const override {
    std::vector<size_t> places(pixels.size() / shape_.size());
    if (places.empty()) return;
    for (size_t i = 0; i < places.size(); ++i) {
      places[i] = (first + i) / map_.columns + (first + i) % map_.columns * map_.rows;
    }
    const auto [low, high] = std::ranges::minmax(places);
    const size_t wanted = (high + 1 - low) * type_.bytes;
    for (size_t plane = 0; plane < shape_.size(); ++plane) {
      const std::string stored = file_.read(start_ + (plane * count() + low) * type_.bytes, wanted);
      if (stored.size() < wanted) file_.fail("it ends before the pattern that was asked for");
      const size_t pixel = plane % shape_.rows * shape_.columns + plane / shape_.rows;
      for (size_t i = 0; i < places.size(); ++i) {
        type_.convert(&stored[(places[i] - low) * type_.bytes],
                      pixels.subspan(i * shape_.size() + pixel, 1));
      }
    }
  }

 private:
  BinaryFile file_;
  size_t start_;
  PixelType type_;
  Shape map_;
  Shape shape_;
};

}  // namespace

ScanFile read_numpy_scan(const std::filesystem::path& path, Monitor& monitor) {
  BinaryFile file(path);
  const NumpyHeader header = read_numpy_header(file);
  const std::vector<size_t>& extents = header.extents;
  const size_t rank = extents.size();
  const auto refuse = [&](std::string_view rule) {
    file.fail(fmt::format("its shape is ({}), but {}", fmt::join(extents, ", "), rule));
  };
  if (rank < 2 || rank > 4)
    refuse("patterns must be stored as (H, W), (N, H, W) or (rows, columns, H, W)");
  const Shape map{rank == 4 ? extents[0] : 1, rank == 2 ? 1 : extents[rank - 3]};
  if (map.rows == 0 || map.columns == 0 || map.rows > most_map_points / map.columns)
    refuse(fmt::format("a scan must have from 1 to {} patterns", with_commas(most_map_points)));
  const Shape shape = checked_pattern_shape(static_cast<double>(extents[rank - 2]),
                                            static_cast<double>(extents[rank - 1]), file.label());

  ScanFile scan;
  scan.format = "npy";
  if (rank != 3) scan.map_shape = map;
  if (rank == 2) scan.step = Micrometres{1, 1};
  if (!header.fortran_order) {
    scan.patterns = packed_patterns(std::move(file), header.start, shape, header.type, monitor,
                                    {.stated_count = map.size()});
    return scan;
  }
  if (file.size() - header.start < map.size() * shape.size() * header.type.bytes) {
    file.fail(
        "it is cut off, and because it is in Fortran's order, every pattern is incomplete; copy it "
        "again");
  }
  if (constexpr size_t large = 100'000'000; file.size() > large) {
    monitor.note(fmt::format(
        "{} is in Fortran's order, which is slow to read; numpy.ascontiguousarray converts it",
        file.label()));
  }
  scan.patterns = std::make_unique<FortranPatterns>(std::move(file), header, map, shape);
  return scan;
}

}  // namespace kikudex
