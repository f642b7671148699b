#include "indexing/setup/shared_background.hpp"

#include <algorithm>
#include <cmath>

#include "core/dot_product.hpp"
#include "core/quantile.hpp"
#include "indexing/search/chance.hpp"

namespace kikudex {
namespace {

/// Some neighbours that are taken as one pattern.
struct Run {
  std::vector<size_t> points{};  ///< The usable ones.
  std::vector<float> mean_row{};
};

std::vector<Run> usable_runs(const ScanReader& reader) {
  const RowFormat format = coarse_format(reader.set_up);
  const std::vector<std::vector<size_t>> sample = fixed_sample(reader.grid);
  std::vector<Run> runs(sample.size());
  reader.engine.pool.for_each(runs.size(), [&](size_t number) {
    const UnitRows unit = reader.rows(format, sample[number]);
    const Matrix<float> rows = reader.engine.backend.download_rows(unit.rows);
    const auto count = static_cast<float>(std::ranges::count(unit.usable, 1));
    Run& run = runs[number];
    run.mean_row.resize(rows.columns());
    for (size_t i = 0; i < rows.rows(); ++i) {
      if (unit.usable[i] == 0) continue;
      run.points.push_back(sample[number][i]);
      for (size_t k = 0; k < rows.columns(); ++k) run.mean_row[k] += rows(i, k) / count;
    }
  });
  std::erase_if(runs, [](const Run& run) { return run.points.empty(); });
  return runs;
}

/// A run's weight is 1 / (the number of runs that are like it). Likeness is measured by distance,
/// which does not depend on the shared background. The distance to the nearest other run estimates
/// the noise.
std::vector<double> weights_of(std::span<const Run> runs) {
  Matrix<float> excess({runs.size(), runs.size()});
  std::vector<float> squares(runs.size()), noise(runs.size(), 4);
  for (size_t i = 0; i < runs.size(); ++i) {
    squares[i] = dot_product(runs[i].mean_row, runs[i].mean_row);
    for (size_t j = 0; j < i; ++j) {
      excess(i, j) = excess(j, i) =
          squares[i] + squares[j] - 2 * dot_product(runs[i].mean_row, runs[j].mean_row);
      for (const size_t k : {i, j}) noise[k] = std::min(noise[k], excess(i, j) / 2);
    }
  }
  for (size_t i = 0; i < runs.size(); ++i) {
    for (size_t j = 0; j < runs.size(); ++j)
      excess(i, j) = i == j ? 0 : excess(i, j) - noise[i] - noise[j];
  }
  const float unlike = std::max(quantile(excess.values(), 0.9) / 2, 1e-9F);
  std::vector<double> weights;
  for (size_t i = 0; i < runs.size(); ++i) {
    double alike = 0;
    for (const float distance : excess.row(i))
      alike += std::clamp(1 - distance / unlike, 0.0F, 1.0F);
    weights.push_back(1 / alike);
  }
  return weights;
}

}  // namespace

Matrix<float> shared_background(const ScanReader& reader) {
  const std::vector<Run> runs = usable_runs(reader);
  const std::vector<double> weights = weights_of(runs);
  double total = 0;
  for (size_t i = 0; i < runs.size(); ++i)
    total += weights[i] * static_cast<double>(runs[i].points.size());
  Matrix<float> mean(reader.patterns.shape());
  std::vector<float> pixels(mean.shape().size());
  for (size_t i = 0; i < runs.size(); ++i) {
    reader.engine.monitor.throw_if_stopped();
    const auto share = static_cast<float>(weights[i] / total);
    for (const size_t point : runs[i].points) {
      reader.patterns.read(point, pixels);
      for (size_t k = 0; k < pixels.size(); ++k) mean.values()[k] += share * pixels[k];
    }
  }
  return mean;
}

Matrix<float> smoothed_background(Backend& backend, Matrix<float> background, const Mask& mask) {
  const Shape shape = background.shape();
  Buffer image = backend.upload(background.values(), shape);
  backend.remove_low_pass(image, LowPass::gaussian_blur(shape, fine_sigma(shape)).within(mask),
                          Removal::subtract);
  std::ranges::transform(background.values(), backend.download(image), background.values().begin(),
                         std::minus());
  return background;
}

double fine_sigma(Shape shape) { return static_cast<double>(shape.columns) / 16; }

}  // namespace kikudex
