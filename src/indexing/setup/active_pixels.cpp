#include "indexing/setup/active_pixels.hpp"

#include <algorithm>
#include <cmath>

#include "core/quantile.hpp"
#include "indexing/search/chance.hpp"

namespace kikudex {
namespace {

using Marks = Matrix<std::uint8_t>;

/// Statistics of each pixel over some patterns.
struct PixelStatistics {
  size_t patterns = 0;
  Matrix<float> mean;
  Matrix<float> change;     ///< The mean absolute difference from one pattern to the next.
  Matrix<float> roughness;  ///< The same from the pixel to those right of it and below it.
};

PixelStatistics measure_pixels(const ScanReader& reader, const RowFormat& format) {
  const std::vector<std::vector<size_t>> runs = fixed_sample(reader.grid);
  std::vector<size_t> points;
  for (const std::vector<size_t>& run : runs)
    points.insert(points.end(), run.begin(), runs.size() > 16 ? run.begin() + 1 : run.end());
  std::vector<std::vector<float>> images(points.size());
  reader.engine.pool.for_each(points.size(), [&](size_t i) {
    UsableFlags usable;
    const Buffer image = reader.read({&points[i], 1}, format.total_binning, format.mask, usable);
    if (usable[0] != 0) images[i] = reader.engine.backend.download(image);
  });
  std::erase_if(images, [](const std::vector<float>& image) { return image.empty(); });

  const auto [rows, columns] = format.mask.shape();
  const Matrix<float> zeros({rows, columns});
  PixelStatistics found{images.size(), zeros, zeros, zeros};
  const float share = 1 / static_cast<float>(std::max<size_t>(images.size(), 1));
  for (size_t i = 0; i < images.size(); ++i) {
    const std::vector<float>&image = images[i], &next = images[(i + 1) % images.size()];
    for (size_t r = 0, pixel = 0; r < rows; ++r) {
      for (size_t c = 0; c < columns; ++c, ++pixel) {
        const float own = image[pixel];
        found.mean(r, c) += share * own;
        found.change(r, c) += share * std::abs(own - next[pixel]);
        found.roughness(r, c) +=
            share * (std::abs(own - image[c + 1 < columns ? pixel + 1 : pixel]) +
                     std::abs(own - image[r + 1 < rows ? pixel + columns : pixel]));
      }
    }
  }
  return found;
}

/// Calls `visit` with the row and column of each pixel within a distance of one.
template <class Visit>
void within(Shape shape, size_t row, size_t column, size_t radius, const Visit& visit) {
  const auto square = [](size_t a, size_t b) {
    return (std::max(a, b) - std::min(a, b)) * (std::max(a, b) - std::min(a, b));
  };
  for (size_t r = row - std::min(row, radius); r < std::min(row + radius + 1, shape.rows); ++r) {
    for (size_t c = column - std::min(column, radius);
         c < std::min(column + radius + 1, shape.columns); ++c) {
      if (square(r, row) + square(c, column) <= radius * (radius + 1)) visit(r, c);
    }
  }
}

/// The pixels whose 3 x 3 mean is at most `level`, and that are connected to the image's edge by
/// such pixels. Empty unless they cover at least `least_share` of the image.
std::vector<size_t> low_border(const Matrix<float>& values, float level, double least_share) {
  const Shape shape = values.shape();
  Marks seen(shape);
  std::vector<size_t> found;
  const auto try_pixel = [&](size_t row, size_t column) {
    if (std::exchange(seen(row, column), 1) != 0) return;
    float excess = 0;
    within(shape, row, column, 1, [&](size_t r, size_t c) { excess += values(r, c) - level; });
    if (excess <= 0) found.push_back(row * shape.columns + column);
  };
  for (size_t r = 0; r < shape.rows; ++r) {
    for (size_t c = 0; c < shape.columns; ++c) {
      if (r == 0 || c == 0 || r + 1 == shape.rows || c + 1 == shape.columns) try_pixel(r, c);
    }
  }
  for (size_t i = 0; i < found.size(); ++i)  // NOLINT(modernize-loop-convert): the list grows.
    within(shape, found[i] / shape.columns, found[i] % shape.columns, 1, try_pixel);
  if (static_cast<double>(found.size()) < least_share * static_cast<double>(shape.size()))
    found.clear();
  return found;
}

/// The rim of the phosphor or of the direct beam is unsharp, and has false contrast.
size_t rim_pixels(Shape shape) { return 1 + (std::min(shape.rows, shape.columns) + 20) / 40; }

void leave_out_surround(const PixelStatistics& pixels, Marks& used) {
  const Shape shape = used.shape();
  const float darkest = quantile(pixels.mean.values(), 0.01);
  const float range = quantile(pixels.mean.values(), 0.99) - darkest;
  const float usual_roughness = quantile(pixels.roughness.values(), 0.6);
  for (const std::vector<size_t>& region :
       {low_border(pixels.roughness, policy::flat_share * usual_roughness, policy::least_flat_area),
        low_border(pixels.mean, darkest + policy::dark_share * range, policy::least_dark_area)}) {
    for (const size_t pixel : region)
      within(shape, pixel / shape.columns, pixel % shape.columns, rim_pixels(shape),
             [&](size_t r, size_t c) { used(r, c) = 0; });
  }
}

void leave_out_direct_beam(const PixelStatistics& pixels, Marks& used) {
  const Shape shape = used.shape();
  const float median = quantile(pixels.mean.values(), 0.5);
  const float bright =
      median + policy::direct_beam_deciles * (quantile(pixels.mean.values(), 0.9) - median);
  for (size_t pixel = 0; pixel < shape.size(); ++pixel) {
    if (pixels.mean.values()[pixel] <= bright) continue;
    within(shape, pixel / shape.columns, pixel % shape.columns, rim_pixels(shape),
           [&](size_t r, size_t c) { used(r, c) = 0; });
  }
}

void leave_out_stuck_pixels(const PixelStatistics& pixels, Marks& used) {
  if (pixels.patterns < policy::least_patterns_for_stuck) return;
  const float least = policy::stuck_share * quantile(pixels.change.values(), 0.6);
  for (size_t pixel = 0; pixel < used.shape().size(); ++pixel) {
    if (pixels.change.values()[pixel] < least) used.values()[pixel] = 0;
  }
}

}  // namespace

Mask find_active_pixels(const ScanReader& reader, bool is_transmission) {
  const RowFormat format = fine_format(reader.set_up);
  const Shape shape = format.mask.shape(), full = reader.patterns.shape();
  if (std::min(shape.rows, shape.columns) < policy::least_masked_side) return Mask::whole(full);
  const PixelStatistics pixels = measure_pixels(reader, format);
  Marks used(shape, 1);
  leave_out_surround(pixels, used);
  leave_out_stuck_pixels(pixels, used);
  if (is_transmission) leave_out_direct_beam(pixels, used);
  if (static_cast<double>(Mask(used).count()) <
      policy::least_active_area * static_cast<double>(shape.size()))
    return Mask::whole(full);
  Marks enlarged(full);
  for (size_t r = 0; r < full.rows; ++r) {
    const std::span<const std::uint8_t> line =
        used.row(std::min(r / format.total_binning, shape.rows - 1));
    for (size_t c = 0; c < full.columns; ++c)
      enlarged(r, c) = line[std::min(c / format.total_binning, shape.columns - 1)];
  }
  return Mask(std::move(enlarged));
}

}  // namespace kikudex
