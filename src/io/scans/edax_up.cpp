// EDAX's .up1 and .up2: a short header, and then the patterns without gaps.

#include <fmt/format.h>

#include <utility>

#include "core/text.hpp"
#include "io/hdf5/patterns.hpp"
#include "io/scans/placement.hpp"
#include "io/scans/readers.hpp"

namespace kikudex {
namespace {

constexpr size_t up_header_with_grid = 42;

void read_up_grid(std::string_view header, std::string_view label, ScanFile& scan,
                  Monitor& monitor) {
  const std::optional<Shape> map =
      header_shape(number_at<std::int32_t>(header, 21), number_at<std::int32_t>(header, 17));
  if (!map) return;
  scan.step = usable_step(number_at<double>(header, 34), number_at<double>(header, 26), map);
  const size_t count = scan.patterns->count();
  if (number_at<std::uint8_t>(header, 25) == 1) {
    const bool extra_points = number_at<std::uint8_t>(header, 16) != 0;
    scan.lattice = lattice_for_count(extra_points ? Lattice::hexagonal : Lattice::hexagonal_trimmed,
                                     *map, count);
  }
  if (count <= map->size()) {
    scan.map_shape = map;
    return;
  }
  monitor.warn(fmt::format(
      "{} holds {} patterns, too many for its header's map of {}, so that map shape is not used{}",
      label, with_commas(count), to_string(*map),
      count == 2 * map->size() ? "; a file of 16-bit patterns must end in .up2" : ""));
}

}  // namespace

ScanFile read_edax_up(const std::filesystem::path& path, PixelType type, Monitor& monitor) {
  BinaryFile file(path);
  const std::string header = file.read(0, up_header_with_grid);
  if (header.size() < 16) file.fail("it ends inside its header; copy it again");
  const auto word = [&](size_t i) { return number_at<std::int32_t>(header, 4 * i); };
  const auto is_side = [](std::int32_t side) {
    return side >= 1 && side <= std::int32_t{most_pattern_side};
  };
  // The oldest files start with the width and the height, where later ones have a small version.
  const bool unversioned =
      word(0) > 8 && !(is_side(word(1)) && is_side(word(2)) && word(3) >= 16 && word(3) < 65536);
  const Shape shape = unversioned ? checked_pattern_shape(word(1), word(0), file.label())
                                  : checked_pattern_shape(word(2), word(1), file.label());
  if (!unversioned && (word(0) < 1 || word(3) < 16)) {
    file.fail("its header is not that of an EDAX pattern file; export it again");
  }
  const size_t start = unversioned ? 8 : word(3);

  ScanFile scan;
  scan.format = type.bytes == 1 ? "edax-up1" : "edax-up2";
  scan.patterns = packed_patterns(std::move(file), start, shape, type, monitor);
  if (start >= up_header_with_grid && word(0) > 1)
    read_up_grid(header, path.string(), scan, monitor);
  return scan;
}

}  // namespace kikudex
