#include "indexing/unit_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/stopwatch.hpp"

namespace kikudex {
namespace {

/// make_images(first, count) gives processed images, `step` at a time.
template <class MakeImages>
UnitRows normalize_in_steps(const Preparation& run, size_t count, size_t step,
                            MakeImages make_images) {
  UnitRows result{run.backend.allocate(count, {1, run.mask.count()}), {}};
  for (size_t first = 0; first < count; first += step) {
    const UsableFlags usable =
        run.backend.normalize(make_images(first, std::min(step, count - first)), run.mask,
                              run.settings.metric, result.rows, first);
    result.usable.insert(result.usable.end(), usable.begin(), usable.end());
  }
  return result;
}

/// One read for each run of consecutive points.
void read_points(const PatternSource& source, std::span<const size_t> points,
                 std::span<float> pixels) {
  const size_t size = source.shape().size();
  for (size_t first = 0, end = 1; first < points.size(); first = end++) {
    while (end < points.size() && points[end] == points[end - 1] + 1) ++end;
    source.read(points[first], pixels.subspan(first * size, (end - first) * size));
  }
}

}  // namespace

size_t images_per_step(Shape shape) { return std::max<size_t>(65536 / shape.size(), 1); }

UnitRows measured_rows(const Preparation& run, std::span<const size_t> points, StepTimes& times) {
  const Shape shape = run.patterns.shape();
  UsableFlags screened;
  std::vector<float> pixels;
  const auto load = [&](size_t first, size_t count) {
    pixels.resize(count * shape.size());
    {
      const Timed timed(times.read);
      read_points(run.patterns, points.subspan(first, count), pixels);
    }
    const Timed timed(times.preprocess);
    Buffer images = run.backend.upload(pixels, shape);
    // Before the stages: a saturated pattern less the static background is far from constant.
    const UsableFlags usable = run.backend.screen(images, run.raw_mask);
    screened.insert(screened.end(), usable.begin(), usable.end());
    run.pipeline.apply(run.backend, images);
    return images;
  };
  UnitRows result = normalize_in_steps(run, points.size(), images_per_step(shape), load);
  for (size_t i = 0; i < points.size(); ++i) result.usable[i] &= screened[i];
  return result;
}

Buffer dictionary_rows(const Preparation& run, const Dictionary::Chunk& chunk) {
  const DictionarySource& source = run.dictionary.sources()[chunk.phase];
  const auto make = [&](size_t first, size_t count) {
    Buffer images = source.images(run.backend, chunk.first_in_phase + first, count);
    if (source.projector() != nullptr) run.pipeline.apply_to_simulated(run.backend, images);
    return images;
  };
  UnitRows result = normalize_in_steps(run, chunk.count, images_per_step(run.mask.shape()), make);
  if (const auto blank = std::ranges::find(result.usable, 0); blank != result.usable.end()) {
    throw InputError(fmt::format(
        "{}: pattern {} of its dictionary is constant or not finite; the file is damaged or was "
        "never finished, so simulate it again",
        source.origin(), chunk.first_in_phase + (blank - result.usable.begin())));
  }
  return std::move(result.rows);
}

Buffer projected_rows(const Preparation& run, const Projector& projector,
                      std::span<const Orientation> orientations) {
  const auto make = [&](size_t first, size_t count) {
    Buffer images = projector.project(orientations.subspan(first, count));
    run.pipeline.apply_to_simulated(run.backend, images);
    return images;
  };
  return normalize_in_steps(run, orientations.size(), images_per_step(run.mask.shape()), make).rows;
}

}  // namespace kikudex
