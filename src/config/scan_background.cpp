#include "config/scan_background.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "indexing/policy.hpp"
#include "io/images/image_file.hpp"

namespace kikudex {
namespace {

struct MeanPattern {
  Matrix<float> image;
  size_t patterns = 0;
};

/// The mean of at most `most` patterns, spread evenly over the whole scan. Unusable ones are
/// skipped.
MeanPattern mean_pattern(const ScanFile& scan, size_t most, Monitor& monitor) {
  const size_t count = scan.patterns->count();
  const size_t present = count - std::ranges::count(scan.holes, true);
  const size_t taken = std::min(present, most);
  MeanPattern mean{Matrix<float>(scan.patterns->shape())};
  const std::span<float> pixels = mean.image.values();
  std::vector<double> sum(pixels.size());
  for (size_t i = 0, point = 0, passed = 0; i < taken; ++i) {
    monitor.throw_if_stopped();
    const size_t wanted = (2 * i + 1) * present / (2 * taken);
    if (scan.holes.empty()) point = wanted;
    while (!scan.holes.empty() && (scan.holes[point] || passed < wanted)) {
      passed += scan.holes[point++] ? 0 : 1;
    }
    scan.patterns->read(point, pixels);
    if (!std::ranges::all_of(pixels, [](float value) { return std::isfinite(value); }) ||
        std::ranges::min(pixels) == std::ranges::max(pixels)) {
      continue;
    }
    std::ranges::transform(sum, pixels, sum.begin(), std::plus());
    ++mean.patterns;
  }
  const auto divisor = static_cast<double>(std::max<size_t>(mean.patterns, 1));
  std::ranges::transform(sum, pixels.begin(),
                         [&](double total) { return static_cast<float>(total / divisor); });
  return mean;
}

/// The linear regression of the patterns' mean on the background.
struct BackgroundFit {
  double slope = 0;
  double correlation = 0;
  double brightness = 0;  ///< Of the patterns, over that of the background.
};

BackgroundFit fit_background(std::span<const float> background, std::span<const float> patterns) {
  const auto mean = [](std::span<const float> values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  };
  const double mean_x = mean(background), mean_y = mean(patterns);
  double xx = 0, xy = 0, yy = 0;
  for (size_t i = 0; i < background.size(); ++i) {
    const double x = background[i] - mean_x, y = patterns[i] - mean_y;
    xx += x * x;
    xy += x * y;
    yy += y * y;
  }
  return {xy / xx, xy / std::sqrt(xx * yy), mean_y / mean_x};
}

/// None if the config leaves the stages to the default.
std::optional<bool> lists_static_stage(const Config& config) {
  const Parameters* listed = config.tree.at("preprocess");
  if (listed == nullptr) return std::nullopt;
  Parameters stages = *listed;
  return std::ranges::any_of(stages.tables(), [](Parameters& table) {
    return lower_case(trim_blanks(table.optional_text("stage"))) == "static_background";
  });
}

void take_mean_background(const Config& config, ScanFile& scan, Monitor& monitor) {
  constexpr size_t sample = 2000, fewest_advised = 100;
  MeanPattern mean = mean_pattern(scan, sample, monitor);
  if (mean.patterns < 2) {
    config.fail("scan.background",
                "is \"mean\", but the scan has fewer than two usable patterns; name an image, or "
                "leave it out");
  }
  // With masters, the fit of the set-up detects whether the mean removes bands, and then smooths
  // it.
  if (mean.patterns < fewest_advised && !config.all_have_masters()) {
    monitor.warn(
        fmt::format("the static background is the mean of only {} patterns, so it still contains "
                    "some of their bands; name an image as scan.background if you have one",
                    mean.patterns));
  }
  scan.static_background = std::move(mean.image);
  scan.background_removed = false;  // The patterns contain their own mean, even if corrected.
}

void take_background_image(const Config& config, ScanFile& scan) {
  const Parameters& key = *config.tree.at("scan.background");
  if (scan.background_removed) {
    key.fail(
        "cannot be used, because the microscope has removed the background from these patterns "
        "already; leave it out, or use the unprocessed patterns");
  }
  Matrix<float> image = read_image(config.scan.background_image);
  if (image.shape() != scan.patterns->shape()) {
    key.fail(
        fmt::format("has {} pixels, but the patterns have {}; give an image that was recorded with "
                    "the same binning",
                    to_string(image.shape()), to_string(scan.patterns->shape())));
  }
  if (!std::ranges::all_of(image.values(), [](float value) { return std::isfinite(value); })) {
    key.fail("has pixels that are not finite; give another image");
  }
  scan.static_background = std::move(image);
}

}  // namespace

void settle_background(const Config& config, ScanFile& scan, Monitor& monitor) {
  const bool named = config.scan.background != BackgroundKind::file;
  const std::optional<bool> listed = lists_static_stage(config);
  if (listed == false) {
    if (named)
      monitor.warn("scan.background is not used, as [[preprocess]] lacks static_background");
    return;
  }
  if (config.scan.background == BackgroundKind::mean)
    return take_mean_background(config, scan, monitor);
  if (is_fitted(config.scan.background)) {
    scan.static_background = Matrix<float>(scan.patterns->shape());  // The fit replaces it.
    scan.background_removed = false;
    return;
  }
  if (named) take_background_image(config, scan);
  if (!scan.static_background) return;

  // Some programs keep a background in the file after removing it, or store it with another bit
  // depth than the patterns.
  const std::span<float> background = scan.static_background->values();
  const BackgroundFit fit =
      fit_background(background, mean_pattern(scan, 16, monitor).image.values());
  const std::string name = config.scan.location.file.string();
  if (fit.correlation > policy::background_fit && fit.brightness > 0 &&
      std::abs(std::log2(fit.brightness)) > policy::background_octaves) {
    for (float& value : background) value *= static_cast<float>(fit.brightness);
    monitor.note(fmt::format(
        "the static background is scaled by {:.3g} to match the brightness of the patterns of {}",
        fit.brightness, name));
  } else if (fit.correlation < policy::background_fit && fit.slope < policy::background_fit) {
    const std::string finding = fmt::format(
        "the patterns of {} do not show the static background, as if it had been "
        "removed already",
        name);
    scan.background_removed = !named && !listed;
    if (scan.background_removed) return monitor.note(finding + ", so it is not removed again");
    monitor.warn(fmt::format("{}; leave out {}", finding,
                             named ? "scan.background" : "the static_background stage"));
  }
}

}  // namespace kikudex
