#include "indexing/search/chance.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/random.hpp"

namespace kikudex {
namespace {

// The sample consists of runs of consecutive points, since scattered reads are slow in a compressed
// file.
constexpr size_t sample_runs = 64;
constexpr size_t run_length = 4;

size_t run_bytes(const RowFormat& format) {
  return run_length * format.mask.shape().size() * sizeof(float);
}

size_t most_runs(const RowFormat& format) {
  return std::clamp<size_t>((size_t{96} << 20) / run_bytes(format), 1, sample_runs);
}

/// Row k is the k-th orthonormal cosine.
Matrix<float> cosine_matrix(size_t length) {
  const auto n = static_cast<double>(length);
  Matrix<float> cosines({length, length});
  for (size_t k = 0; k < length; ++k) {
    for (size_t i = 0; i < length; ++i) {
      const double phase = std::numbers::pi * static_cast<double>(k * (2 * i + 1)) / (2 * n);
      cosines(k, i) = static_cast<float>(std::sqrt((k == 0 ? 1 : 2) / n) * std::cos(phase));
    }
  }
  return cosines;
}

}  // namespace

SpreadMeter::SpreadMeter(const Engine& engine, const PatternModel& model, const RowFormat& format)
    : backend_(engine.backend) {
  constexpr size_t group = 32;
  const size_t length = format.mask.count();
  const size_t groups = std::clamp<size_t>((size_t{16} << 20) / (group * length), 1, 16);
  Matrix<float> probes({groups * group, length});
  engine.pool.for_each(groups, [&](size_t number) {
    RandomStream random(1, "probes", number);
    std::vector<Orientation> orientations(group);
    for (Orientation& orientation : orientations) orientation = {random.rotation()};
    const auto& map = model.phases[number % model.phases.size()].map;
    const Buffer rows =
        projected_rows(engine, format, model.projector(backend_, format, map), orientations);
    std::ranges::copy(backend_.download(rows), probes.row(number * group).data());
  });
  probes_ = backend_.upload_rows(transposed(probes));
}

std::vector<float> SpreadMeter::measure(const Buffer& patterns) const {
  std::vector<size_t> themselves(patterns.count());
  std::iota(themselves.begin(), themselves.end(), 0);
  const Buffer scores = backend_.multiply(patterns, probes_);
  std::vector<float> spreads = backend_.score_pairs(scores, scores, themselves);
  for (float& spread : spreads)
    spread = std::sqrt(spread / static_cast<float>(scores.shape().size()));
  return spreads;
}

std::vector<std::vector<size_t>> fixed_sample(const Grid& grid) {
  const size_t present = grid.size() - grid.hole_count();
  const size_t runs = std::min(sample_runs, divide_up(present, run_length));
  size_t point = 0, passed = 0;
  // A place counts only the points that are not holes. Places must be asked for in rising order.
  const auto point_at = [&](size_t place) {
    if (present == grid.size()) return place;
    while (grid.is_hole(point) || passed < place) passed += grid.is_hole(point++) ? 0 : 1;
    return point;
  };
  std::vector<std::vector<size_t>> sample(runs);
  for (size_t number = 0; number < runs; ++number) {
    const size_t first = number * present / runs;
    const size_t length = (number + 1) * present / runs - first;
    const size_t count = std::min(length, run_length);
    const size_t start = first + RandomStream(1, "sample", number).next() % (length - count + 1);
    for (size_t i = 0; i < count; ++i) sample[number].push_back(point_at(start + i));
  }
  return sample;
}

Surrogates::Surrogates(const ScanReader& reader, const RowFormat& format)
    : reader_(reader), format_(reader.set_up, format.binning, Metric::ncc), metric_(format.metric) {
  const std::vector<std::vector<size_t>> runs = fixed_sample(reader.grid);
  sample_.resize(std::min(runs.size(), most_runs(format)));
  reader.engine.pool.for_each(sample_.size(), [&](size_t i) {
    sample_[i] = usable_images(runs[i * runs.size() / sample_.size()]);
  });
  if (std::ranges::all_of(sample_, [](const auto& images) { return images.empty(); })) {
    sample_ = {{Matrix<float>(format.mask.shape())}};
    sample_[0][0](0, 0) = 1;  // Its spectrum is about that of white noise.
  }

  const Matrix<float> down = cosine_matrix(format.mask.shape().rows);
  const Matrix<float> across = cosine_matrix(format.mask.shape().columns);
  down_ = reader.engine.backend.upload_rows(down);
  down_back_ = reader.engine.backend.upload_rows(transposed(down));
  across_ = reader.engine.backend.upload_rows(transposed(across));
  across_back_ = reader.engine.backend.upload_rows(across);
}

size_t Surrogates::needed_bytes(const RowFormat& format) {
  return most_runs(format) * run_bytes(format);
}

UsableFlags Surrogates::write_rows(RowRange numbers, Buffer& rows, size_t first_row) const {
  Backend& backend = reader_.engine.backend;
  UsableFlags usable;
  for (size_t number = numbers.first; number < numbers.first + numbers.count; ++number) {
    // The factor spreads consecutive surrogates over the map.
    const std::vector<Matrix<float>>& images = originals(number / run_length * 37);
    const Matrix<float> image = scramble(images[number % images.size()], number);
    usable.push_back(backend.normalize(backend.upload(image.values(), image.shape()), format_.mask,
                                       metric_, rows, first_row++)[0]);
  }
  return usable;
}

std::vector<Matrix<float>> Surrogates::usable_images(std::span<const size_t> points) const {
  const UnitRows measured = reader_.rows(format_, points);
  const Matrix<float> values = reader_.engine.backend.download_rows(measured.rows);
  std::vector<Matrix<float>> images;
  for (size_t i = 0; i < values.rows(); ++i) {
    if (measured.usable[i] != 0) images.push_back(unmasked(values.row(i), format_.mask));
  }
  return images;
}

const std::vector<Matrix<float>>& Surrogates::originals(size_t run_number) const {
  while (sample_[run_number % sample_.size()].empty()) ++run_number;
  return sample_[run_number % sample_.size()];
}

Matrix<float> Surrogates::scramble(const Matrix<float>& image, size_t number) const {
  Backend& backend = reader_.engine.backend;
  const auto transform = [&](const Buffer& left, const Matrix<float>& middle, const Buffer& right) {
    return backend.download_rows(
        backend.multiply(backend.multiply(left, backend.upload_rows(middle)), right));
  };
  Matrix<float> terms = transform(down_, image, across_);
  RandomStream random(1, "surrogate", number);
  for (float& term : terms.values()) term = random.next() % 2 == 0 ? term : -term;
  return transform(down_back_, terms, across_back_);
}

ChanceLevel ChanceLevel::of(std::span<const Finding> surrogates) {
  double count = 0, sum = 0, squares = 0, crowded = 0, crowds = 0;
  for (const Finding& finding : surrogates) {
    if (!finding.usable()) continue;
    const double strength = finding.strength(finding.answer());
    ++count;
    sum += strength;
    squares += strength * strength;
    if (std::isnan(finding.crowd)) continue;
    ++crowded;
    crowds += finding.crowd;
  }
  if (count < 2) return {};
  return {sum / count, std::sqrt(std::max((squares - sum * sum / count) / (count - 1), 1e-6)),
          crowded > 0 ? crowds / crowded : sum / count, count};
}

double Judge::significance(const Finding& finding, Source source) const {
  return (finding.strength(finding.answer()) - level(source).mean) / level(source).deviation;
}

bool Judge::is_doubtful(const Finding& finding, const PatternModel& model) const {
  if (significance(finding, Source::quick) < policy::settled_significance) return true;
  const auto is_higher = [&](float ceiling) { return ceiling > finding.answer().score; };
  if (std::ranges::any_of(finding.ceilings, is_higher)) return true;
  const Symmetry& symmetry = model.phases[finding.answer().phase].symmetry;
  return std::ranges::any_of(std::array{true, false}, [&](bool of_other_phase) {
    const Trial* rival = finding.rival(symmetry, of_other_phase);
    return rival != nullptr &&
           finding.log_likelihood(finding.answer()) - finding.log_likelihood(*rival) <
               policy::settled_log_likelihood;
  });
}

}  // namespace kikudex
