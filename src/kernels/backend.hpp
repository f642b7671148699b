#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/pixel_kind.hpp"
#include "kernels/buffer.hpp"
#include "kernels/cube_map.hpp"
#include "kernels/low_pass.hpp"
#include "kernels/mask.hpp"
#include "kernels/operands.hpp"
#include "kernels/polar.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {

class TensorOps;

/// A set of patterns with the best matches of each so far. All rows are unit vectors or zero.
/// A score depends on its two rows alone, never on their places or on what else is in a buffer.
class Matcher {
 public:
  virtual ~Matcher() = default;

  /// Offers dictionary entries first_index, first_index + 1, ... to every pattern. Chunks may come
  /// in any order and from several threads at once. The work may be put off until finish().
  virtual void match(const Buffer& entries, size_t first_index) = 0;

  /// A row per pattern, best first; filled up with Match{} if too few entries were offered.
  virtual Matrix<Match> finish() = 0;
};

/// What a planner needs to know about a back end. None of it may change a result.
struct BackendCosts {
  double fixed_bytes = 0;     ///< Host memory that the back end takes for itself.
  double pattern_copies = 1;  ///< Copies in host memory of each row that is matched.
  double held_bytes = 0;      ///< The most that one Matcher can hold in rows; 0 for no limit.
  double device_flops = 0;    ///< A rough rate; 0 if the products run on the host's threads.
  /// How much an operation should be given at once; 0 to suit the host's caches.
  size_t batch_bytes = 0;
};

/// A device has run out of memory. The work may succeed if it is planned anew after shrink().
class DeviceFull : public RunError {
 public:
  using RunError::RunError;
};

/// Every hot loop of the program, on batches. Control flow is written once against this interface.
/// An operation uses only the calling thread (and the device), and any number of threads may call
/// at once as long as none changes a buffer that another is using. kernels/reference/ holds the
/// plain definition of each.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string description() const = 0;
  virtual BackendCosts costs() const = 0;
  /// Halves the sizes that costs() gives. False if they can get no smaller.
  virtual bool shrink() { return false; }

  /// The cores of the general stages, which work on this back end's buffers.
  virtual TensorOps& tensors() = 0;

  /// The values are undefined.
  virtual Buffer allocate(size_t count, Shape shape) = 0;
  virtual Buffer upload(std::span<const float> values, Shape shape) = 0;
  virtual std::vector<float> download(const Buffer& buffer) = 0;

  /// Takes images as they are stored, and converts them where the back end works. They are binned
  /// by `factor` on the way, as bin() would do it.
  virtual Buffer unpack(std::span<const std::byte> stored, PixelKind kind, Shape shape,
                        size_t factor) = 0;

  Buffer upload_rows(const Matrix<float>& rows) {
    return upload(rows.values(), {1, rows.columns()});
  }
  Matrix<float> download_rows(const Buffer& buffer) {
    Matrix<float> rows({buffer.count(), buffer.shape().size()});
    std::ranges::copy(download(buffer), rows.values().begin());
    return rows;
  }

  /// Refuses raw images with a value that is not finite, and the constant and the saturated: those
  /// in which 75% of the masked pixels have the highest value, or 99% the highest or the lowest.
  virtual UsableFlags screen(const Buffer& images, const Mask& mask) = 0;

  /// `background` holds one image.
  virtual void remove_background(Buffer& images, const Buffer& background, Removal removal) = 0;

  /// Removes each image's own smooth part. Before a division, an image with negative values is
  /// raised until it has none. Pixels outside the filter's mask become 0, or 1 in a division.
  virtual void remove_low_pass(Buffer& images, const LowPass& filter, Removal removal) = 0;

  /// Limits each image to the mean of its masked pixels, plus or minus `reach` times their mean
  /// absolute deviation. An image stays as it is if these are not finite.
  virtual void clip_outliers(Buffer& images, const Mask& mask, float reach) = 0;

  /// Of the masked pixels of each image.
  virtual std::vector<Brightness> measure(const Buffer& images, const Mask& mask) = 0;

  /// Adaptive histogram equalisation to the range 0 to 1. Images are cut to 256 levels. Tiles
  /// 2 half_width wide are centred on every multiple of half_width; a pixel gets its mid-rank in
  /// each of the four tiles that hold it, blended bilinearly.
  virtual void equalize(Buffer& images, size_t half_width) = 0;

  /// Means of square blocks. Incomplete blocks at the right and the bottom are dropped.
  virtual Buffer bin(const Buffer& images, size_t factor) = 0;

  /// The same for rows, which are first spread over their mask with zeros between.
  virtual Buffer bin_rows(const Buffer& rows, RowRange range, const Mask& mask, size_t factor) = 0;

  /// The sum of each group of rows.
  virtual Buffer sum_rows(const Buffer& rows, std::span<const std::vector<size_t>> groups) = 0;

  /// Writes the masked pixels of each image as a unit vector to `rows`, from `first_row` on.
  /// An image that has no direction, or is not finite, gives zeros and is flagged.
  virtual UsableFlags normalize(const Buffer& images, const Mask& mask, Metric metric, Buffer& rows,
                                size_t first_row) = 0;

  /// An image per view. `master` holds the northern and southern Lambert squares.
  virtual Buffer project(const Buffer& master, std::span<const View> views, Shape shape) = 0;

  /// The same from a cube map.
  virtual Buffer project(const CubeMap& map, std::span<const View> views, Shape shape) = 0;

  /// Rotates each start until its projection correlates best with its pattern, by Gauss-Newton.
  /// `patterns` are unit rows of zero mean. With no steps, this only scores the starts.
  virtual std::vector<Refined> refine(const CubeMap& map, const Buffer& patterns, const Mask& mask,
                                      std::span<const RefineStart> starts, size_t max_steps) = 0;

  /// The matrix product; an item of a buffer is a row. A value depends on its own row and column
  /// alone.
  virtual Buffer multiply(const Buffer& a, const Buffer& b) = 0;

  /// Writes the coefficients of some rows to the same rows of `coefficients`.
  virtual void expand_rings(const SharedTransform& transform, const Buffer& rows, RowRange range,
                            Buffer& coefficients) = 0;

  /// The best directions for each of the `rows`, best first, each at its best angle. An index is a
  /// fine_index(). Filled up with Match{} if the table has too few.
  virtual Matrix<Match> search_table(const SharedTable& table, const Buffer& coefficients,
                                     std::span<const size_t> rows, size_t keep) = 0;

  /// For pairs of a row and an entry's number. It is quickest if those of one direction are
  /// adjacent.
  virtual std::vector<float> score_entries(const SharedTable& table, const Buffer& coefficients,
                                           std::span<const RowPair> entries) = 0;

  /// The dot products of rows of `a` with rows of `b`.
  virtual std::vector<float> dot_rows(const Buffer& a, const Buffer& b,
                                      std::span<const RowPair> pairs) = 0;

  /// The dot product of entry i with pattern pattern_of_entry[i].
  std::vector<float> score_pairs(const Buffer& patterns, const Buffer& entries,
                                 std::span<const size_t> pattern_of_entry) {
    std::vector<RowPair> pairs(pattern_of_entry.size());
    for (size_t i = 0; i < pairs.size(); ++i) pairs[i] = {pattern_of_entry[i], i};
    return dot_rows(patterns, entries, pairs);
  }

  /// For each row, the weighted sum of its dot products with itself at some shifts. The row is
  /// first spread over its mask, with zeros between, and that image is taken in row-major order.
  virtual std::vector<float> autocorrelate(const Buffer& rows, RowRange range, const Mask& mask,
                                           std::span<const Lag> lags) = 0;

  /// Patterns are numbered through the batches, which must outlive the matcher.
  virtual std::unique_ptr<Matcher> make_matcher(std::span<const Buffer> batches, size_t keep) = 0;

  virtual std::vector<VmfFit> fit_vmf(const VmfProblem& problem) = 0;
};

}  // namespace kikudex
