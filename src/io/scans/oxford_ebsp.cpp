// Oxford's .ebsp: minus the version, a table with the offset of each map point's record, and the
// records in any order. A record is a header, the pixels, and the beam's position.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "io/scans/readers.hpp"

namespace kikudex {
namespace {

constexpr std::int64_t newest_ebsp = 6;

/// Where a record says that it lies; NaN where it does not.
struct EbspPlace {
  size_t point = 0;
  Micrometres position{NAN, NAN};
  Micrometres cell{NAN, NAN};  ///< Row and column.
};

class EbspPatterns : public PatternSource {
 public:
  EbspPatterns(const std::filesystem::path& path, Monitor& monitor) : file_(path) {
    const auto first = number_at<std::int64_t>(file_.read(0, 8), 0);
    if (first < -newest_ebsp) {
      file_.fail(
          fmt::format("this is not an .ebsp file of versions 0 to {}; export an .h5oina file "
                      "with patterns instead",
                      newest_ebsp));
    }
    version_ = first < 0 ? -first : 0;
    header_bytes_ = version_ >= 5 ? 24 : 16;
    const size_t first_record = read_table(version_ == 0 ? 0 : version_ < 4 ? 8 : 9);
    read_description(first_record);
    size_t lost = 0;
    for (size_t& offset : offsets_) {
      if (offset <= file_.size() - record_bytes()) continue;
      offset = 0;
      ++lost;
    }
    if (lost > 0) {
      monitor.warn(fmt::format("{} is cut off, and lacks {} of its patterns", file_.label(),
                               with_commas(lost)));
    }
  }

  Shape shape() const override { return shape_; }
  size_t count() const override { return offsets_.size(); }
  bool has(size_t point) const { return offsets_[point] != 0; }

  void read(size_t first, std::span<float> pixels) const override {
    std::string stored(pixels.size() * type_.bytes, '\0');
    read_stored(first, std::as_writable_bytes(std::span(stored)));
    type_.convert(stored.data(), pixels);
  }

  PixelKind kind() const override {
    return type_.bytes == 1 ? PixelKind::uint8 : PixelKind::uint16;
  }
  void read_stored(size_t first, std::span<std::byte> stored) const override {
    for (size_t point = first; !stored.empty(); ++point, stored = stored.subspan(stored_bytes())) {
      if (!has(point)) {
        std::ranges::fill(stored.first(stored_bytes()), std::byte{});
        continue;
      }
      if (file_.read(offsets_[point] + header_bytes_ - 16, 16) != description_) {
        file_.fail(
            fmt::format("pattern {} is compressed, damaged or of another size than the "
                        "first; copy or export the file again",
                        point));
      }
      file_.read(offsets_[point] + header_bytes_, stored.first(stored_bytes()));
    }
  }

  EbspPlace place(size_t point) const {
    EbspPlace found{point};
    if (version_ >= 5) {
      const std::string header = file_.read(offsets_[point], 8);
      found.cell = {static_cast<double>(number_at<std::int32_t>(header, 4)),
                    static_cast<double>(number_at<std::int32_t>(header, 0))};
    }
    const std::string footer = file_.read(offsets_[point] + record_bytes(), version_ > 0 ? 18 : 0);
    size_t next = 0;
    for (double* value : {&found.position.x, &found.position.y}) {
      if (version_ > 1 && number_at<std::uint8_t>(footer, next++) == 0) continue;
      if (next + 8 <= footer.size()) *value = number_at<double>(footer, next);
      next += 8;
    }
    return found;
  }

 private:
  size_t record_bytes() const { return header_bytes_ + shape_.size() * type_.bytes; }

  /// Its length is not stored: it ends where the first record starts, whose offset is returned.
  size_t read_table(size_t next) {
    constexpr size_t most_points = 250'000'000;
    size_t end = SIZE_MAX;
    while (next < end) {
      const std::string block = file_.read(next, 65536);
      if (block.size() < 8) {
        file_.fail("it ends before its first pattern; copy it again, or export it with patterns");
      }
      for (size_t i = 0; i + 8 <= block.size() && next < end; i += 8, next += 8) {
        const auto offset = number_at<std::uint64_t>(block, i);
        if ((offset != 0 && offset < next + 8) || offsets_.size() == most_points) {
          file_.fail(
              fmt::format("its table of patterns is damaged, or has over {} points; copy or "
                          "export it again",
                          with_commas(most_points)));
        }
        offsets_.push_back(offset);
        if (offset != 0) end = std::min<size_t>(end, offset);
      }
    }
    return end;
  }

  void read_description(size_t offset) {
    description_ = file_.read(offset + header_bytes_ - 16, 16);
    const auto word = [&](size_t i) { return number_at<std::int32_t>(description_, 4 * i); };
    if (description_.size() < 16) file_.fail("it ends before its first pattern; copy it again");
    if (word(0) != 0) {
      file_.fail(
          "its patterns are compressed in a way that only AZtec reads; store them without "
          "compression, or export an .h5oina file with patterns");
    }
    shape_ = checked_pattern_shape(word(1), word(2), file_.label());
    const auto bytes = static_cast<size_t>(word(3));
    type_ = bytes == shape_.size() ? pixels_of<std::uint8_t> : pixels_of<std::uint16_t>;
    if (bytes != type_.bytes * shape_.size()) {
      file_.fail(fmt::format("it gives {} bytes for {} pixels; it is damaged, so export it again",
                             word(3), to_string(shape_)));
    }
    if (offset + record_bytes() > file_.size()) {
      file_.fail("it ends inside its first pattern; copy it again");
    }
  }

  BinaryFile file_;
  std::int64_t version_ = 0;
  size_t header_bytes_ = 0;
  std::vector<size_t> offsets_;  ///< Zero for a point without a pattern.
  std::string description_;      ///< The part of a header that all records share.
  Shape shape_;
  PixelType type_{};
};

/// Reading every record's place would take as long as indexing, so this is a sample.
std::vector<EbspPlace> sample_ebsp_places(const EbspPatterns& patterns) {
  constexpr size_t run = 4, runs = 128;
  std::vector<size_t> stored;
  for (size_t point = 0; point < patterns.count(); ++point) {
    if (patterns.has(point)) stored.push_back(point);
  }
  const size_t stride = std::max(run, stored.size() / runs) | 1U;
  std::vector<EbspPlace> places;
  for (size_t i = 0; i < stored.size(); ++i) {
    if (i % stride < run || stored.size() <= 2 * run * runs)
      places.push_back(patterns.place(stored[i]));
  }
  return places;
}

/// Of (index, value) pairs: the size of the step from one index to the next, which is zero if
/// there is only one. None unless the values lie on a line.
std::optional<double> even_spacing(std::vector<std::pair<double, double>> pairs) {
  std::erase_if(pairs, [](const auto& pair) { return !std::isfinite(pair.second); });
  if (pairs.empty()) return std::nullopt;
  const auto [low, high] = std::ranges::minmax(pairs);
  if (low.first == high.first) return low.second == high.second ? std::optional(0.0) : std::nullopt;
  const double step = (high.second - low.second) / (high.first - low.first);
  for (const auto& [index, value] : pairs) {
    if (!(std::abs(low.second + (index - low.first) * step - value) < std::abs(step) / 4)) {
      return std::nullopt;
    }
  }
  return std::abs(step);
}

/// The step of a map with so many columns, if the places fit one.
std::optional<Micrometres> ebsp_step(std::span<const EbspPlace> places,
                                     Micrometres EbspPlace::*given, size_t columns) {
  std::vector<std::pair<double, double>> down, across;
  for (const EbspPlace& place : places) {
    const size_t row = place.point / columns;
    down.emplace_back(row, (place.*given).y);
    across.emplace_back(place.point % columns, (place.*given).x);
  }
  const std::optional<double> y = even_spacing(std::move(down)),
                              x = even_spacing(std::move(across));
  return y && x ? std::optional(Micrometres{*y, *x}) : std::nullopt;
}

/// The table has an entry for every point, so the columns divide their number.
std::optional<Shape> ebsp_map_shape(std::span<const EbspPlace> places,
                                    Micrometres EbspPlace::*given, size_t points) {
  std::vector<Shape> fitting;
  for (size_t side = 1; side * side <= points; ++side) {
    if (points % side != 0) continue;
    const size_t other = points / side;
    if (ebsp_step(places, given, other)) fitting.push_back({side, other});
    if (other != side && ebsp_step(places, given, side)) fitting.push_back({other, side});
  }
  return fitting.size() == 1 ? std::optional(fitting.front()) : std::nullopt;
}

}  // namespace

bool has_ebsp_signature(const std::filesystem::path& path) {
  const auto first = number_at<std::int64_t>(BinaryFile(path).read(0, 8), 0);
  return first < 0 && first >= -newest_ebsp;
}

ScanFile read_ebsp(const std::filesystem::path& path, Monitor& monitor) {
  auto patterns = std::make_unique<EbspPatterns>(path, monitor);
  ScanFile scan;
  scan.format = "oxford-ebsp";
  scan.holes.resize(patterns->count());
  for (size_t point = 0; point < scan.holes.size(); ++point)
    scan.holes[point] = !patterns->has(point);
  const std::vector<EbspPlace> places = sample_ebsp_places(*patterns);
  for (const auto given : {&EbspPlace::cell, &EbspPlace::position}) {
    if (!scan.map_shape) scan.map_shape = ebsp_map_shape(places, given, patterns->count());
  }
  if (scan.map_shape) {
    const Micrometres step =
        ebsp_step(places, &EbspPlace::position, scan.map_shape->columns).value_or(Micrometres{});
    scan.step = usable_step(step.y, step.x, scan.map_shape);
  }
  scan.patterns = std::move(patterns);
  return scan;
}

}  // namespace kikudex
