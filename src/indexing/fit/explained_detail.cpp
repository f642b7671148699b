#include "indexing/fit/explained_detail.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/dot_product.hpp"
#include "core/quantile.hpp"
#include "indexing/policy.hpp"

namespace kikudex {
namespace {

/// The difference of two blurs of each image, as unit rows.
class DetailFilter {
 public:
  DetailFilter(Backend& backend, const Mask& mask, double sigma)
      : backend_(backend),
        mask_(mask),
        narrow_(LowPass::gaussian_blur(mask.shape(), sigma).within(mask)),
        wide_(LowPass::gaussian_blur(mask.shape(), 2 * sigma).within(mask)) {}

  Matrix<float> apply(const Matrix<float>& images) const {
    const auto without = [&](const LowPass& filter) {
      Buffer buffer = backend_.upload(images.values(), mask_.shape());
      backend_.remove_low_pass(buffer, filter, Removal::subtract);
      return backend_.download(buffer);
    };
    std::vector<float> detail = without(wide_);
    std::ranges::transform(detail, without(narrow_), detail.begin(), std::minus());
    Buffer rows = backend_.allocate(images.rows(), {1, mask_.count()});
    backend_.normalize(backend_.upload(detail, mask_.shape()), mask_, Metric::ncc, rows, 0);
    return backend_.download_rows(rows);
  }

 private:
  Backend& backend_;
  const Mask& mask_;
  LowPass narrow_, wide_;
};

}  // namespace

std::optional<double> explained_detail(const ScanReader& reader, const GeometryFit& fit) {
  Backend& backend = reader.engine.backend;
  const RowFormat format = fine_format(reader.set_up);
  const Shape shape = format.mask.shape();
  const double sigma =
      policy::detail_radians * fit.model.detector.pc.z * static_cast<double>(shape.rows);
  const DetailFilter filter(backend, format.mask, sigma);
  // For each anchor: its own pattern, its neighbour's, and the simulated one.
  std::vector<Matrix<float>> details(fit.anchors.size());
  reader.engine.pool.for_each(details.size(), [&](size_t i) {
    const Anchor& anchor = fit.anchors[i];
    const std::array points{anchor.point, anchor.point + 1};
    if (points[1] >= reader.grid.size() || reader.grid.is_hole(points[1])) return;
    const Matrix<float> rows = backend.download_rows(reader.rows(format, points).rows);
    Matrix<float> images({3, shape.size()});
    for (size_t row = 0; row < 2; ++row) format.mask.spread(rows.row(row), images.row(row));
    const Detector detector =
        fit.model.detector_for(format, fit.model.pc_at(reader.grid, anchor.point));
    const View view = detector.view(anchor.orientation * detector.mounting());
    std::ranges::copy(
        backend.download(backend.project(*fit.model.phases[anchor.phase].map, {&view, 1}, shape)),
        images.row(2).begin());
    details[i] = filter.apply(images);
  });
  std::erase_if(details, [](const Matrix<float>& rows) { return rows.rows() == 0; });

  // A neighbour in another grain adds nothing to either sum. Defects of the screen add to all dot
  // products, so their share is measured on distant patterns and subtracted.
  std::vector<float> distant_dots;
  for (size_t i = 0; i < details.size(); ++i) {
    for (size_t j = i % 4; j < i; j += 4)
      distant_dots.push_back(dot_product(details[i].row(0), details[j].row(0)));
  }
  const double flaws = distant_dots.size() >= policy::least_gradient_anchors
                           ? std::max(quantile(distant_dots, 0.2), 0.0F)
                           : 0;
  double shared = 0, explained = 0;
  for (const Matrix<float>& rows : details) {
    shared += dot_product(rows.row(0), rows.row(1)) - flaws;
    explained += dot_product(rows.row(0), rows.row(2)) * dot_product(rows.row(1), rows.row(2));
  }
  // The chance correlation of unrelated patterns is 1 / sqrt(n), where n counts areas of the blur's
  // size.
  constexpr double least_errors = 5;
  const double chance = std::sqrt(std::max(4 * std::numbers::pi * sigma * sigma, 1.0) /
                                  static_cast<double>(format.mask.count()));
  if (shared <= least_errors * chance * std::sqrt(static_cast<double>(details.size())))
    return std::nullopt;
  return std::sqrt(std::clamp(explained / shared, 0.0, 1.0));
}

}  // namespace kikudex
