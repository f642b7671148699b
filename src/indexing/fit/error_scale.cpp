#include "indexing/fit/error_scale.hpp"

#include <algorithm>
#include <cmath>

#include "core/quantile.hpp"
#include "core/random.hpp"
#include "indexing/policy.hpp"
#include "kernels/gauss_newton.hpp"

namespace kikudex {
namespace {

constexpr size_t most_patterns = 24, all_trials = 192;

/// For each trial with added noise: (the anchor's change of orientation / its predicted error)^2.
std::vector<float> squared_moves(const ScanReader& reader, const PatternModel& model,
                                 const RowFormat& format, const Anchor& anchor, size_t trials) {
  Backend& backend = reader.engine.backend;
  const Mask& mask = format.mask;
  const CubeMap& map = *model.phases[anchor.phase].seen();
  const Detector detector = model.detector_for(format, model.pc_at(reader.grid, anchor.point));
  const auto refined = [&](const Buffer& rows, const View& view) {
    std::vector<RefineStart> starts(rows.count());
    for (size_t row = 0; row < rows.count(); ++row) starts[row] = {row, view};
    return backend.refine(map, rows, mask, starts, policy::most_refinement_steps);
  };
  const auto unit_rows = [&](const Buffer& images) {
    Buffer rows = backend.allocate(images.count(), {1, mask.count()});
    backend.normalize(images, mask, Metric::ncc, rows, 0);
    return rows;
  };
  const Buffer row = reader.rows(format, {&anchor.point, 1}).rows;
  const View start = detector.view(anchor.orientation * detector.mounting());
  const Refined peak = refined(row, start)[0];
  if (!(peak.precision_radians > 0)) return {};
  const View view = rotated(start, peak.rotation);

  const Matrix<float> pattern = unmasked(backend.download(row), mask);
  Matrix<float> residual =
      unmasked(backend.download(unit_rows(backend.project(map, {&view, 1}, mask.shape()))), mask);
  const size_t size = mask.shape().size();
  // Part of a shifted residual falls outside the mask.
  const float gain = std::sqrt(static_cast<float>(size) / static_cast<float>(mask.count()));
  for (size_t i = 0; i < size; ++i)
    residual.values()[i] = gain * (pattern.values()[i] - peak.score * residual.values()[i]);

  RandomStream random(1, "error scale", anchor.point);
  std::vector<float> moves;
  const size_t step = images_per_step(backend, mask.shape());
  for (size_t first = 0; first < trials; first += step) {
    Matrix<float> noisier({std::min(step, trials - first), size});
    for (size_t trial = 0; trial < noisier.rows(); ++trial) {
      const std::span<float> image = noisier.row(trial);
      const auto shift = static_cast<std::ptrdiff_t>(random.next() % size);
      std::ranges::rotate_copy(residual.values(), residual.values().begin() + shift, image.begin());
      std::ranges::transform(image, pattern.values(), image.begin(), std::plus());
    }
    for (const Refined& again :
         refined(unit_rows(backend.upload(noisier.values(), mask.shape())), view))
      moves.push_back(static_cast<float>(
          std::pow(rotation_radians(again.rotation) / peak.precision_radians, 2)));
  }
  return moves;
}

}  // namespace

double measure_error_scale(const ScanReader& reader, const PatternModel& model,
                           const RowFormat& format, std::span<const Anchor> anchors) {
  std::vector<std::vector<float>> each(std::min(anchors.size(), most_patterns));
  reader.engine.pool.for_each(each.size(), [&](size_t i) {
    each[i] = squared_moves(reader, model, format, anchors[i * anchors.size() / each.size()],
                            all_trials / each.size());
  });
  std::vector<float> moves;
  for (const std::vector<float>& own : each) moves.insert(moves.end(), own.begin(), own.end());
  if (moves.empty()) return 1;
  // A faint pattern may lose its peak altogether, which says nothing about the precision. So
  // outliers are capped.
  const float most = 9 * quantile(moves, 0.5);
  double sum = 0;
  for (const float move : moves) sum += std::min(move, most);
  const double scale = std::sqrt(sum / static_cast<double>(moves.size()));
  return scale > policy::least_error_scale ? scale : 1;
}

}  // namespace kikudex
