#include "io/scans/readers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "io/hdf5/patterns.hpp"

namespace kikudex {
namespace {

class PackedPatterns : public PatternSource {
 public:
  PackedPatterns(BinaryFile file, size_t start, size_t gap, Shape shape, size_t count,
                 PixelType type)
      : file_(std::move(file)),
        start_(start),
        gap_(gap),
        shape_(shape),
        count_(count),
        type_(type) {}

  Shape shape() const override { return shape_; }
  size_t count() const override { return count_; }

  void read(size_t first, std::span<float> pixels) const override {
    const size_t size = shape_.size(), count = pixels.size() / size;
    const size_t each = gap_ + size * type_.bytes;
    const std::string stored = file_.read(start_ + first * each, count * each);
    if (stored.size() < count * each) file_.fail("it ends before the pattern that was asked for");
    for (size_t i = 0; i < count; ++i) {
      type_.convert(&stored[i * each + gap_], pixels.subspan(i * size, size));
    }
  }

  PixelKind kind() const override { return type_.kind.value_or(PixelKind::float32); }
  void read_stored(size_t first, std::span<std::byte> stored) const override {
    if (!type_.kind) return PatternSource::read_stored(first, stored);
    const size_t each = stored_bytes(), piece = gap_ == 0 ? stored.size() : each;
    if (start_ + (first + stored.size() / each) * (gap_ + each) > file_.size())
      file_.fail("it ends before the pattern that was asked for");
    for (size_t done = 0; done < stored.size(); done += piece)
      file_.read(start_ + (first + done / each) * (gap_ + each) + gap_,
                 stored.subspan(done, piece));
  }

 private:
  BinaryFile file_;
  size_t start_;
  size_t gap_;  ///< The bytes before each pattern.
  Shape shape_;
  size_t count_;
  PixelType type_;
};

}  // namespace

Shape checked_pattern_shape(double rows, double columns, std::string_view label) {
  const auto fits = [](double side) { return side >= 2 && side <= most_pattern_side; };
  if (!fits(rows) || !fits(columns)) {
    throw InputError(
        fmt::format("{}: it gives patterns of {} x {} pixels, but a side must have from 2 to {}; "
                    "the file is damaged or of another kind, so export it again",
                    label, rows, columns, most_pattern_side));
  }
  return {static_cast<size_t>(rows), static_cast<size_t>(columns)};
}

std::unique_ptr<PatternSource> packed_patterns(BinaryFile file, size_t start, Shape shape,
                                               PixelType type, Monitor& monitor, Packing packing) {
  const size_t each = packing.bytes_before_each + shape.size() * type.bytes;
  const size_t bytes = file.size() - std::min(start, file.size());
  if (bytes < each) {
    file.fail(
        fmt::format("it ends before its first pattern of {} pixels is complete; copy it again",
                    to_string(shape)));
  }
  size_t count = bytes / each;
  if (packing.stated_count > 0 && count >= packing.stated_count) {
    if (count > packing.stated_count) {
      monitor.warn(fmt::format(
          "{} has more data after the {} patterns that its header states; only those are read",
          file.label(), with_commas(packing.stated_count)));
    }
    count = packing.stated_count;
  } else if (packing.stated_count > 0) {
    monitor.warn(fmt::format("{} is cut off; {} of its {} patterns are read", file.label(),
                             with_commas(count), with_commas(packing.stated_count)));
  } else if (bytes % each != 0) {
    monitor.warn(fmt::format("{} is cut off inside a pattern; the {} before it are read",
                             file.label(), with_commas(count)));
  }
  return std::make_unique<PackedPatterns>(std::move(file), start, packing.bytes_before_each, shape,
                                          count, type);
}

std::optional<Micrometres> usable_step(std::optional<double> y, std::optional<double> x,
                                       std::optional<Shape> map) {
  const auto usable = [](double size) { return size >= 1e-6 && size <= 1e6; };
  Micrometres step{y.value_or(0), x.value_or(0)};
  if (map && map->rows == 1 && !usable(step.y)) step.y = step.x;
  if (map && map->columns == 1 && !usable(step.x)) step.x = step.y;
  return usable(step.y) && usable(step.x) ? std::optional(step) : std::nullopt;
}

void set_pattern_centres(ScanFile& scan, const std::array<std::vector<double>, 3>& given,
                         PcConvention convention) {
  size_t count = 0;
  for (const std::vector<double>& values : given) {
    if (values.empty()) return;
    count = std::max(count, values.size());
  }
  std::vector<PatternCentre> pcs(count, {NAN, NAN, NAN});
  PatternCentre sum{0, 0, 0}, last;
  double used = 0;
  bool varies = false;
  for (size_t i = 0; i < count; ++i) {
    const auto at = [&](size_t axis) { return given[axis][i % given[axis].size()]; };
    const PatternCentre pc =
        to_bruker({at(0), at(1), at(2)}, convention, scan.patterns->shape(), 0);
    if (!is_plausible(pc) || (at(0) == at(1) && at(1) == at(2))) continue;
    varies = varies || (used > 0 && (pc.x != last.x || pc.y != last.y || pc.z != last.z));
    pcs[i] = last = pc;
    sum = {sum.x + pc.x, sum.y + pc.y, sum.z + pc.z};
    ++used;
  }
  if (used == 0) return;
  scan.pc = varies ? PatternCentre{sum.x / used, sum.y / used, sum.z / used} : last;
  // Any other number of them is left over from another map, and cannot be matched to the points.
  const size_t stored = scan.patterns->count();
  if (varies &&
      (count == stored || (count > stored && count == scan.map_shape.value_or(Shape{}).size()))) {
    pcs.resize(stored);
    scan.point_pcs = std::move(pcs);
  }
}

void set_background(ScanFile& scan, Matrix<float> image, std::string_view label, Monitor& monitor) {
  const Shape shape = scan.patterns->shape();
  if (image.shape() == shape &&
      std::ranges::all_of(image.values(), [](float value) { return std::isfinite(value); })) {
    scan.static_background = std::move(image);
    return;
  }
  monitor.warn(
      fmt::format("{} is not a finite image of {} pixels like the patterns, and is not used", label,
                  to_string(shape)));
}

}  // namespace kikudex
