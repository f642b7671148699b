#include "io/hdf5/patterns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/binary_file.hpp"
#include "io/text_lines.hpp"

namespace kikudex {
namespace {

/// By NumPy's name. None for a type that is left to the library to convert.
std::optional<PixelType> plain_pixel_type(std::string_view name) {
  if (name == "float16") return std::nullopt;  // The name does not tell IEEE's from bfloat16.
  const size_t digits = std::min(name.find_first_of("1368"), name.size());
  const auto bits = static_cast<size_t>(parse_decimal(name.substr(digits)).value_or(0));
  return stored_pixel_type(name.substr(0, digits), bits);
}

class DatasetPatterns : public PatternSource {
 public:
  DatasetPatterns(hdf5::Dataset dataset, Shape shape, size_t count)
      : dataset_(std::move(dataset)),
        shape_(shape),
        count_(count),
        type_(plain_pixel_type(dataset_.type_name())) {
    // Rows of EMsoft's may be padded.
    const bool is_packed = dataset_.extents().size() != 2 || dataset_.extents()[1] == shape.size();
    if (const std::optional<size_t> place = dataset_.place_in_file(); place && type_ && is_packed) {
      file_.emplace(dataset_.source_files().front());
      start_ = *place;
    }
  }

  Shape shape() const override { return shape_; }
  size_t count() const override { return count_; }
  size_t cache_bytes() const override { return dataset_.cache_bytes(); }

  void read(size_t first, std::span<float> pixels) const override {
    // Reading in pieces converts each while it is in the cache, and lets other threads use the
    // library.
    for (size_t count = 0; !pixels.empty();
         first += count, pixels = pixels.subspan(count * shape_.size())) {
      count = in_one_piece(first, pixels.size() / shape_.size());
      if (type_) {
        std::string stored(count * shape_.size() * type_->bytes, '\0');
        read_piece(first, count, std::as_writable_bytes(std::span(stored)));
        type_->convert(stored.data(), pixels.first(count * shape_.size()));
      } else {
        const auto [offsets, counts] = block_of(first, count);
        dataset_.read(offsets, counts, pixels.data());
      }
    }
  }

  PixelKind kind() const override {
    return type_ ? type_->kind.value_or(PixelKind::float32) : PixelKind::float32;
  }
  void read_stored(size_t first, std::span<std::byte> stored) const override {
    if (!type_ || !type_->kind) return PatternSource::read_stored(first, stored);
    for (size_t count = 0; !stored.empty();
         first += count, stored = stored.subspan(count * stored_bytes())) {
      count = in_one_piece(first, stored.size() / stored_bytes());
      read_piece(first, count, stored.first(count * stored_bytes()));
    }
  }

 private:
  /// How many of the patterns make a small block of the dataset.
  size_t in_one_piece(size_t first, size_t count) const {
    const hdf5::Extents& extents = dataset_.extents();
    if (extents.size() == 4) count = std::min(count, extents[1] - first % extents[1]);
    return std::clamp<size_t>((size_t{1} << 18) / shape_.size(), 1, count);
  }

  /// The offsets and the counts.
  std::pair<hdf5::Extents, hdf5::Extents> block_of(size_t first, size_t count) const {
    const hdf5::Extents& extents = dataset_.extents();
    if (extents.size() == 1) return {{first * shape_.size()}, {count * shape_.size()}};
    if (extents.size() == 2) return {{first, 0}, {count, shape_.size()}};
    if (extents.size() == 3) return {{first, 0, 0}, {count, shape_.rows, shape_.columns}};
    return {{first / extents[1], first % extents[1], 0, 0},
            {1, count, shape_.rows, shape_.columns}};
  }

  /// In the dataset's own type, and outside the library's lock as far as the layout allows.
  void read_piece(size_t first, size_t count, std::span<std::byte> stored) const {
    const size_t each = stored.size() / count;
    if (file_) return file_->read(start_ + first * each, stored);
    for (; count > 0 && dataset_.extents().size() == 3; --count, stored = stored.subspan(each)) {
      const std::optional<std::string> item = dataset_.read_compressed_item(first);
      if (!item) break;
      std::ranges::copy(std::as_bytes(std::span(*item)), stored.begin());
      ++first;
    }
    if (count == 0) return;
    const auto [offsets, counts] = block_of(first, count);
    dataset_.read_stored(offsets, counts, reinterpret_cast<char*>(stored.data()));
  }

  hdf5::Dataset dataset_;
  Shape shape_;
  size_t count_;
  std::optional<PixelType> type_;
  std::optional<BinaryFile> file_;  ///< If the patterns lie in it in one piece, from `start_` on.
  size_t start_ = 0;
};

}  // namespace

std::unique_ptr<PatternSource> dataset_patterns(hdf5::Dataset dataset,
                                                std::optional<Shape> flat_shape) {
  const hdf5::Extents extents = dataset.extents();
  const size_t rank = extents.size();
  const auto refuse = [&](std::string_view rule) {
    dataset.fail(fmt::format("its shape is ({}), but {}", fmt::join(extents, ", "), rule));
  };
  if (!dataset.holds_numbers()) dataset.fail("patterns must be integers or floating-point numbers");

  Shape shape;
  size_t count = 0;
  if (rank == 3 || rank == 4) {
    shape = {extents[rank - 2], extents[rank - 1]};
    count = extents[0] * (rank == 4 ? extents[1] : 1);
  } else if (flat_shape && rank == 1) {
    shape = *flat_shape;
    count = extents[0] / shape.size();
  } else if (flat_shape && rank == 2) {
    shape = *flat_shape;
    count = extents[0];
    // EMsoft pads each row to a multiple of 16.
    if (extents[1] != shape.size() && extents[1] != round_up(shape.size(), 16)) {
      refuse(
          fmt::format("the header says that patterns are {}; export it again", to_string(shape)));
    }
  } else {
    refuse("patterns must be stored as (N, H, W) or (rows, columns, H, W)");
  }
  if (count == 0) refuse("that holds no patterns; export the file again with them");
  if (std::min(shape.rows, shape.columns) < 2 ||
      std::max(shape.rows, shape.columns) > most_pattern_side) {
    refuse(fmt::format("the last two axes must be a pattern's, from 2 to {} pixels each",
                       most_pattern_side));
  }
  return std::make_unique<DatasetPatterns>(std::move(dataset), shape, count);
}

std::optional<Shape> header_shape(std::optional<double> rows, std::optional<double> columns) {
  const auto usable = [](double size) {
    return size >= 1 && size < 4e9 && size == std::floor(size);
  };
  if (!rows || !columns || !usable(*rows) || !usable(*columns)) return std::nullopt;
  return Shape{static_cast<size_t>(*rows), static_cast<size_t>(*columns)};
}

}  // namespace kikudex
