#include "kernels/checked_backend.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace kikudex {
namespace {

void require_fit(bool fits, std::string_view operation) {
  if (fits) return;
  throw std::logic_error(fmt::format(
      "the operands of '{}' have sizes that do not fit. This is a bug in kikudex; please report "
      "it with your config",
      operation));
}

size_t item_size(const Buffer& buffer) { return buffer.shape().size(); }

bool holds(const Buffer& buffer, RowRange range) {
  return range.first + range.count <= buffer.count();
}

bool holds(const Buffer& buffer, std::span<const size_t> rows) {
  return std::ranges::all_of(rows, [&](size_t row) { return row < buffer.count(); });
}

bool all_below(std::span<const RowPair> pairs, RowPair ends) {
  return std::ranges::all_of(
      pairs, [&](RowPair pair) { return pair.first < ends.first && pair.second < ends.second; });
}

bool can_bin(Shape shape, size_t factor) {
  return factor > 0 && factor <= std::min(shape.rows, shape.columns);
}

bool can_transform(size_t size, std::span<const std::uint32_t> first_term) {
  return std::has_single_bit(size) && size >= PolarTable::least_angles &&
         size <= PolarTable::most_angles && 2 * (first_term.size() - 1) <= size &&
         first_term.back() % RingTransform::term_step == 0;
}

bool fits(const PolarTable& table, const Buffer& coefficients) {
  return can_transform(table.angles, table.first_term) &&
         item_size(coefficients) == 2 * table.terms() &&
         table.coefficients->columns() == 2 * table.terms() && table.directions() > 0 &&
         table.scales.shape() == Shape{table.directions(), PolarTable::sectors};
}

class CheckedMatcher : public Matcher {
 public:
  /// `length` is that of the patterns' rows, or 0 if there are none.
  CheckedMatcher(std::unique_ptr<Matcher> inner, size_t length)
      : inner_(std::move(inner)), length_(length) {}

  void match(const Buffer& entries, size_t first_index) override {
    require_fit(length_ == 0 || item_size(entries) == length_, "match");
    inner_->match(entries, first_index);
  }
  Matrix<Match> finish() override { return inner_->finish(); }

 private:
  std::unique_ptr<Matcher> inner_;
  size_t length_;
};

class CheckedBackend : public Backend {
 public:
  explicit CheckedBackend(std::unique_ptr<Backend> inner) : inner_(std::move(inner)) {}

  std::string description() const override { return inner_->description(); }
  BackendCosts costs() const override { return inner_->costs(); }
  bool shrink() override { return inner_->shrink(); }
  TensorOps& tensors() override { return inner_->tensors(); }
  Buffer allocate(size_t count, Shape shape) override { return inner_->allocate(count, shape); }
  std::vector<float> download(const Buffer& buffer) override { return inner_->download(buffer); }

  Buffer upload(std::span<const float> values, Shape shape) override {
    require_fit(shape.size() > 0 && values.size() % shape.size() == 0, "upload");
    return inner_->upload(values, shape);
  }

  Buffer unpack(std::span<const std::byte> stored, PixelKind kind, Shape shape,
                size_t factor) override {
    require_fit(can_bin(shape, factor) && stored.size() % (shape.size() * bytes_of(kind)) == 0,
                "unpack");
    return inner_->unpack(stored, kind, shape, factor);
  }

  UsableFlags screen(const Buffer& images, const Mask& mask) override {
    require_fit(item_size(images) == mask.shape().size(), "screen");
    return inner_->screen(images, mask);
  }

  void remove_background(Buffer& images, const Buffer& background, Removal removal) override {
    require_fit(item_size(images) == background.size(), "remove_background");
    inner_->remove_background(images, background, removal);
  }

  void remove_low_pass(Buffer& images, const LowPass& filter, Removal removal) override {
    const Shape filtered{filter.row_analysis.columns(), filter.column_analysis.rows()};
    require_fit(images.shape() == filtered, "remove_low_pass");
    inner_->remove_low_pass(images, filter, removal);
  }

  void clip_outliers(Buffer& images, const Mask& mask, float reach) override {
    require_fit(item_size(images) == mask.shape().size() && mask.count() > 0, "clip_outliers");
    inner_->clip_outliers(images, mask, reach);
  }

  std::vector<Brightness> measure(const Buffer& images, const Mask& mask) override {
    require_fit(item_size(images) == mask.shape().size() && mask.count() > 0, "measure");
    return inner_->measure(images, mask);
  }

  void equalize(Buffer& images, size_t half_width) override {
    require_fit(half_width > 0, "equalize");
    inner_->equalize(images, half_width);
  }

  Buffer bin(const Buffer& images, size_t factor) override {
    require_fit(can_bin(images.shape(), factor), "bin");
    return inner_->bin(images, factor);
  }

  Buffer bin_rows(const Buffer& rows, RowRange range, const Mask& mask, size_t factor) override {
    require_fit(
        item_size(rows) == mask.count() && holds(rows, range) && can_bin(mask.shape(), factor),
        "bin_rows");
    return inner_->bin_rows(rows, range, mask, factor);
  }

  Buffer sum_rows(const Buffer& rows, std::span<const std::vector<size_t>> groups) override {
    require_fit(std::ranges::all_of(groups, [&](const auto& group) { return holds(rows, group); }),
                "sum_rows");
    return inner_->sum_rows(rows, groups);
  }

  UsableFlags normalize(const Buffer& images, const Mask& mask, Metric metric, Buffer& rows,
                        size_t first_row) override {
    require_fit(item_size(images) == mask.shape().size() && item_size(rows) == mask.count() &&
                    first_row + images.count() <= rows.count(),
                "normalize");
    return inner_->normalize(images, mask, metric, rows, first_row);
  }

  Buffer project(const Buffer& master, std::span<const View> views, Shape shape) override {
    const auto [rows, columns] = master.shape();
    require_fit(master.count() == 2 && rows == columns && rows > 1, "project");
    return inner_->project(master, views, shape);
  }

  Buffer project(const CubeMap& map, std::span<const View> views, Shape shape) override {
    return inner_->project(map, views, shape);
  }

  std::vector<Refined> refine(const CubeMap& map, const Buffer& patterns, const Mask& mask,
                              std::span<const RefineStart> starts, size_t max_steps) override {
    const auto has_row = [&](const RefineStart& start) { return start.pattern < patterns.count(); };
    require_fit(item_size(patterns) == mask.count() && std::ranges::all_of(starts, has_row),
                "refine");
    return inner_->refine(map, patterns, mask, starts, max_steps);
  }

  Buffer multiply(const Buffer& a, const Buffer& b) override {
    require_fit(item_size(a) == b.count(), "multiply");
    return inner_->multiply(a, b);
  }

  void expand_rings(const SharedTransform& transform, const Buffer& rows, RowRange range,
                    Buffer& coefficients) override {
    require_fit(item_size(rows) == transform->pixels && holds(rows, range) &&
                    item_size(coefficients) == 2 * transform->terms() &&
                    holds(coefficients, range) && transform->rings() % 2 == 0 &&
                    can_transform(transform->ring_points, transform->first_term),
                "expand_rings");
    inner_->expand_rings(transform, rows, range, coefficients);
  }

  Matrix<Match> search_table(const SharedTable& table, const Buffer& coefficients,
                             std::span<const size_t> rows, size_t keep) override {
    require_fit(fits(*table, coefficients) && holds(coefficients, rows) && keep > 0,
                "search_table");
    return inner_->search_table(table, coefficients, rows, keep);
  }

  std::vector<float> score_entries(const SharedTable& table, const Buffer& coefficients,
                                   std::span<const RowPair> entries) override {
    require_fit(fits(*table, coefficients) &&
                    all_below(entries, {coefficients.count(), table->directions() * table->angles}),
                "score_entries");
    return inner_->score_entries(table, coefficients, entries);
  }

  std::vector<float> dot_rows(const Buffer& a, const Buffer& b,
                              std::span<const RowPair> pairs) override {
    require_fit(item_size(a) == item_size(b) && all_below(pairs, {a.count(), b.count()}),
                "dot_rows");
    return inner_->dot_rows(a, b, pairs);
  }

  std::vector<float> autocorrelate(const Buffer& rows, RowRange range, const Mask& mask,
                                   std::span<const Lag> lags) override {
    require_fit(item_size(rows) == mask.count() && holds(rows, range), "autocorrelate");
    return inner_->autocorrelate(rows, range, mask, lags);
  }

  std::unique_ptr<Matcher> make_matcher(std::span<const Buffer> batches, size_t keep) override {
    const size_t length = batches.empty() ? 0 : item_size(batches.front());
    const auto is_as_long = [&](const Buffer& batch) { return item_size(batch) == length; };
    require_fit(keep > 0 && std::ranges::all_of(batches, is_as_long), "make_matcher");
    return std::make_unique<CheckedMatcher>(inner_->make_matcher(batches, keep), length);
  }

  std::vector<VmfFit> fit_vmf(const VmfProblem& problem) override {
    require_fit(problem.samples.shape() == problem.weights.shape(), "fit_vmf");
    return inner_->fit_vmf(problem);
  }

 private:
  std::unique_ptr<Backend> inner_;
};

}  // namespace

std::unique_ptr<Backend> with_size_checks(std::unique_ptr<Backend> backend) {
  return std::make_unique<CheckedBackend>(std::move(backend));
}

}  // namespace kikudex
