#include "indexing/setup/pc_search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include "core/sorting.hpp"
#include "indexing/fit/geometry_fit.hpp"
#include "indexing/polar/directions.hpp"
#include "indexing/preprocess/quality.hpp"
#include "indexing/search/chance.hpp"
#include "indexing/setup/cone_search.hpp"

namespace kikudex {

namespace {

constexpr size_t probe_patterns = 8;
constexpr size_t distances = 14;
constexpr size_t fits_per_distance = 2;

/// The first point of some runs of the fixed sample, in rising order.
std::vector<size_t> sharpest_points(const ScanReader& reader, const RowFormat& format) {
  std::vector<size_t> points;
  for (const std::vector<size_t>& stretch : fixed_sample(reader.grid))
    points.push_back(stretch.front());
  const UnitRows rows = reader.rows(format, points);
  const std::vector<float> qualities =
      image_qualities(reader.engine.backend, rows.rows, {0, points.size()}, format.mask);
  std::vector<std::pair<float, size_t>> ranked;
  for (size_t i = 0; i < points.size(); ++i) {
    if (rows.usable[i] != 0) ranked.emplace_back(-qualities[i], points[i]);
  }
  std::ranges::sort(ranked);
  // Spread over the better half, as the very best may all be of one grain.
  points.resize(std::min(ranked.size(), probe_patterns));
  const size_t stride = std::max<size_t>(ranked.size() / (2 * probe_patterns), 1);
  for (size_t i = 0; i < points.size(); ++i) points[i] = ranked[i * stride].second;
  std::ranges::sort(points);
  return points;
}

/// Rotates the cone camera's axis to the middle of a pattern.
Quaternion aim(const Detector& detector) {
  const Vector3 middle =
      normalized(detector.ray(static_cast<double>(detector.shape.rows - 1) / 2,
                              static_cast<double>(detector.shape.columns - 1) / 2));
  return frame_along(middle);
}

/// What the aimed camera sees of each image, a row for each from `first_row` on.
void resample(std::span<const Matrix<float>> images, const Detector& detector, Matrix<float>& cones,
              size_t first_row) {
  const View view = cone_camera.view({aim(detector)});
  const Vector3 corner = detector.ray(0, 0);
  for (size_t pixel = 0; pixel < cones.columns(); ++pixel) {
    const Vector3 ray =
        view.ray(pixel / cone_camera.shape.columns, pixel % cone_camera.shape.columns);
    const double column = ray[0] / ray[2] * corner[2] - corner[0];
    const double row = corner[1] - ray[1] / ray[2] * corner[2];
    if (!(ray[2] > 0 && row >= 0 && column >= 0 &&
          row < static_cast<double>(detector.shape.rows - 1) &&
          column < static_cast<double>(detector.shape.columns - 1)))
      continue;
    const auto r = static_cast<size_t>(row), c = static_cast<size_t>(column);
    const auto down = static_cast<float>(row - std::floor(row)),
               right = static_cast<float>(column - std::floor(column));
    for (size_t i = 0; i < images.size(); ++i) {
      const Matrix<float>& image = images[i];
      cones(first_row + i, pixel) =
          std::lerp(std::lerp(image(r, c), image(r, c + 1), right),
                    std::lerp(image(r + 1, c), image(r + 1, c + 1), right), down);
    }
  }
}

struct Guess {
  PatternCentre pc;
  float score = 0;
  std::vector<Anchor> anchors{};
};

/// The guesses, sorted by detector distance. Moving the centre across the screen mostly rotates the
/// camera, so those steps are wide. In off-axis transmission the centre lies above the screen.
std::vector<Guess> all_guesses(const Detector& detector) {
  std::vector<Guess> guesses;
  for (size_t level = 0; level < distances; ++level) {
    for (int down = detector.is_behind_sample() ? -4 : 0; down < 9; ++down) {
      for (int across = 0; across < 4; ++across)
        guesses.push_back(
            {{0.305 + 0.13 * across, -0.05 + 0.125 * down, 0.34 * std::pow(1.1, level)}});
    }
  }
  return guesses;
}

std::vector<PatternCentre> leading_centres(std::vector<Guess> fitted) {
  sort_stably(fitted, std::greater(), [](const Guess& guess) { return guess.score; });
  std::vector<PatternCentre> centres;
  for (const Guess& guess : fitted) {
    if (centres.size() == policy::most_pc_candidates ||
        guess.score < policy::rival_pc_share * fitted[0].score)
      break;
    const auto is_near = [&](const PatternCentre& other) {
      const Vector3 shift = guess.pc - other;
      return std::sqrt(dot(shift, shift)) < policy::far_pc_shift;
    };
    if (std::ranges::none_of(centres, is_near)) centres.push_back(guess.pc);
  }
  return centres;
}

}  // namespace

std::vector<PatternCentre> search_pattern_centre(const ScanReader& reader,
                                                 const PatternModel& model) {
  const RowFormat format = coarse_format(reader.set_up);
  const std::vector<size_t> points = sharpest_points(reader, format);
  if (points.empty()) return {model.detector.pc};
  std::vector<Anchor> probes(points.size());
  for (size_t i = 0; i < points.size(); ++i) probes[i].point = points[i];
  const AnchorRows patterns(reader, format, probes);
  std::vector<Matrix<float>> images(points.size());
  for (size_t i = 0; i < images.size(); ++i)
    images[i] = unmasked(patterns.rows.row(i), format.mask);

  std::vector<Guess> guesses = all_guesses(model.detector);
  Matrix<float> cones({guesses.size() * points.size(), cone_camera.shape.size()});
  reader.engine.pool.for_each(guesses.size(), [&](size_t g) {
    resample(images, model.detector_for(format, guesses[g].pc), cones, g * points.size());
  });
  PatternModel blurred = model.with_blur(cone_blur_radians, reader.engine.pool);
  const std::vector<std::vector<Candidate>> matches = match_cones(
      reader.engine.backend, reader.engine.pool, reader.engine.monitor, blurred.phases, cones, 1);
  for (size_t g = 0; g < guesses.size(); ++g) {
    const Detector detector = model.detector_for(format, guesses[g].pc);
    for (size_t i = 0; i < points.size(); ++i) {
      const Candidate& match = matches[g * points.size() + i].at(0);
      guesses[g].score += match.score;
      guesses[g].anchors.push_back(
          {points[i], match.phase,
           Rotation<Crystal, Screen>{match.orientation.q * conjugate(aim(detector))} *
               inverse(detector.mounting())});
    }
  }

  // Cones at different distances hold different numbers of pixels, so only whole patterns can
  // decide.
  std::vector<Guess> fitted;
  const size_t per_distance = guesses.size() / distances;
  for (size_t level = 0; level < distances; ++level) {
    const auto alike = std::span(guesses).subspan(level * per_distance, per_distance);
    std::ranges::sort(alike, std::greater(), &Guess::score);
    for (const Guess& guess : alike.first(fits_per_distance)) {
      reader.engine.monitor.throw_if_stopped();
      blurred.detector.pc = guess.pc;
      const GeometryFit fit = fit_geometry(patterns, blurred, guess.anchors);
      if (fit.score > 0) fitted.push_back({fit.model.detector.pc, static_cast<float>(fit.score)});
    }
  }
  return fitted.empty() ? std::vector{model.detector.pc} : leading_centres(std::move(fitted));
}

}  // namespace kikudex
