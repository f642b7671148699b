#include "indexing/polar/master_rings.hpp"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/bytes.hpp"
#include "core/hash.hpp"
#include "core/random.hpp"
#include "core/sorting.hpp"
#include "core/stopwatch.hpp"
#include "kernels/devices.hpp"
#include "simulation/cube_master.hpp"

namespace kikudex {
namespace {

/// Raise it whenever the same inputs would give other bytes.
constexpr int recipe_version = 1;
constexpr size_t directions_at_once = 16;
constexpr size_t training_directions = 384;
constexpr size_t square_harmonics = 6, square_zones = 8;

struct Moments {
  double mean = 0;
  double variance = 0;
};

/// The mean and variance over the cube's faces, which sample a master evenly enough.
Moments moments_of(const CubeMap& map) {
  constexpr size_t stride = 7;
  double count = 0, sum = 0, squares = 0;
  for (size_t i = 0; i < map.texels().size(); i += stride, ++count) {
    const auto level = static_cast<double>(map.texels()[i] & 255);
    sum += level;
    squares += level * level;
  }
  const double mean = sum / count, step = map.step();
  return {map.lowest() + step * mean, step * step * (squares / count - mean * mean)};
}

/// Makes the tables on the host, so that every back end searches the same ones.
class Expander {
 public:
  Expander(const Engine& engine, const CubeMap& sharp, const policy::Depth& depth,
           double reach_radians)
      : engine_(engine),
        depth_(depth),
        map_(
            blurred_cube_map(*host_, engine.pool, sharp, depth.blur_share * depth.spacing_radians)),
        blurred_share_(static_cast<float>(moments_of(*map_).variance / moments_of(sharp).variance)),
        sampler_(*map_, static_cast<float>(moments_of(*map_).mean), {depth.rings, depth.angles},
                 reach_radians / static_cast<double>(depth.rings - 1)),
        areas_(depth.rings) {
    for (size_t t = 0; t < depth.rings; ++t) {
      const double share = static_cast<double>(t) / static_cast<double>(depth.rings - 1);
      // A screen's corners fill only a part of the outer rings, so those count for less.
      areas_[t] = std::sin(std::max(share, 0.003) * reach_radians) *
                  std::clamp(2.4 - 2.3 * share, 0.1, 1.0);
    }
  }

  std::vector<std::byte> expand(std::span<const Quaternion> frames) const {
    auto [for_patterns, for_master] = principal_components();
    const SharedTransform terms = on_cells(std::move(for_master));
    const SharedTransform smooth_terms = on_cells(zone_transform());

    Matrix<std::int8_t> codes({frames.size(), 2 * terms->terms()});
    std::vector<float> steps(frames.size());
    Matrix<float> squares({frames.size(), 2 * smooth_terms->terms()});
    engine_.pool.for_each(divide_up(frames.size(), directions_at_once), [&](size_t task) {
      engine_.monitor.throw_if_stopped();
      const Timed timed(engine_.times.dictionary);
      const size_t first = task * directions_at_once;
      const Matrix<float> cells = sampler_.sample(
          frames.subspan(first, std::min(directions_at_once, frames.size() - first)));
      const Matrix<float> exact = transformed(terms, cells);
      for (size_t i = 0; i < exact.rows(); ++i)
        steps[first + i] = round_to_codes(exact.row(i), codes.row(first + i));
      std::ranges::copy(transformed(smooth_terms, mean_squares(cells)).values(),
                        squares.row(first).data());
    });

    ByteWriter writer;
    writer.bytes.reserve(codes.values().size() + 2 * squares.values().size_bytes() + (1 << 20));
    writer.put_all<float>(std::array{blurred_share_});
    writer.put_all<std::uint32_t>(for_patterns.first_term);
    writer.put_all<float>(for_patterns.weights.values());
    writer.put_all<std::int8_t>(codes.values());
    writer.put_all<float>(steps);
    writer.put_all<float>(squares.values());
    return std::move(writer.bytes);
  }

 private:
  struct Component {
    float variance = 0;
    size_t harmonic = 0;
    std::vector<float> vector;  ///< Over the rings, each weighted by the root of its area.
  };

  /// Returns the step between two codes.
  static float round_to_codes(std::span<const float> values, std::span<std::int8_t> codes) {
    float largest = 1e-20F;
    for (const float value : values) largest = std::max(largest, std::abs(value));
    const float scale = 127 / largest;
    for (size_t k = 0; k < values.size(); ++k)
      codes[k] = static_cast<std::int8_t>(static_cast<int>(values[k] * scale + 128.5F) - 128);
    return 1 / scale;
  }

  /// From a sum over a ring's cells to the term of a real Fourier series.
  double series_factor(size_t harmonic) const {
    return (harmonic == 0 ? 1.0 : 2.0) / static_cast<double>(depth_.angles);
  }

  /// The mean square over each zone of rings, as a polar grid with a ring for each zone.
  Matrix<float> mean_squares(const Matrix<float>& cells) const {
    const size_t points = depth_.angles, per_zone = depth_.rings / square_zones;
    Matrix<float> means({cells.rows(), square_zones * points});
    for (size_t ring = 0; ring < cells.rows() * depth_.rings; ++ring) {
      const size_t t = ring % depth_.rings;
      const auto zone = std::span(areas_).subspan(t / per_zone * per_zone, per_zone);
      const auto weight = static_cast<float>(areas_[t] / std::reduce(zone.begin(), zone.end()));
      const float* from = &cells.values()[ring * points];
      float* to = &means.values()[ring / per_zone * points];
      for (size_t p = 0; p < points; ++p) to[p] += weight * from[p] * from[p];
    }
    return means;
  }

  /// From such a grid to the Fourier series of each zone.
  RingTransform zone_transform() const {
    RingTransform series{depth_.angles, MasterRings::mask_transform(depth_).first_term,
                         Matrix<float>({square_harmonics * square_zones, square_zones})};
    for (size_t k = 0; k < series.terms(); ++k)
      series.weights(k, k % square_zones) = static_cast<float>(series_factor(k / square_zones));
    return series;
  }

  /// The transform of rows that are polar grids already.
  static SharedTransform on_cells(RingTransform transform) {
    std::vector<RingTransform::Tap> taps(transform.rings() * transform.ring_points);
    for (std::uint32_t cell = 0; cell < taps.size(); ++cell) taps[cell] = {cell, cell, 1};
    transform.set_taps(taps.size(), taps);
    return std::make_shared<const RingTransform>(std::move(transform));
  }

  Matrix<float> transformed(const SharedTransform& transform, const Matrix<float>& cells) const {
    Buffer terms = host_->allocate(cells.rows(), {1, 2 * transform->terms()});
    host_->expand_rings(transform, host_->upload_rows(cells), {0, cells.rows()}, terms);
    return host_->download_rows(terms);
  }

  /// Every harmonic of every ring, about random directions. The rows of one harmonic alternate
  /// between real and imaginary parts.
  std::vector<Matrix<float>> training_spectra() const {
    const size_t harmonics = depth_.angles / 2, rings = depth_.rings;
    RingTransform every{depth_.angles, {}, Matrix<float>({harmonics * rings, rings})};
    for (size_t m = 0; m <= harmonics; ++m)
      every.first_term.push_back(static_cast<std::uint32_t>(m * rings));
    for (size_t k = 0; k < every.terms(); ++k)
      every.weights(k, k % rings) = static_cast<float>(std::sqrt(areas_[k % rings]));
    const SharedTransform transform = on_cells(std::move(every));
    std::vector spectra(harmonics, Matrix<float>({2 * training_directions, rings}));
    engine_.pool.for_each(training_directions / directions_at_once, [&](size_t task) {
      RandomStream random(1, "training", task);
      std::vector<Quaternion> frames(directions_at_once);
      for (Quaternion& frame : frames) frame = random.rotation();
      const Matrix<float> terms = transformed(transform, sampler_.sample(frames));
      for (size_t part = 0; part < 2 * frames.size(); ++part) {
        for (size_t m = 0; m < harmonics; ++m) {
          std::ranges::copy(terms.values().subspan((part * harmonics + m) * rings, rings),
                            spectra[m].row(2 * task * directions_at_once + part).begin());
        }
      }
    });
    return spectra;
  }

  /// The terms with the most variance, by one cut-off for all harmonics. They are sorted by
  /// harmonic.
  std::vector<Component> leading_components() const {
    const std::vector<Matrix<float>> spectra = training_spectra();
    const size_t rings = depth_.rings;
    const auto side = static_cast<Eigen::Index>(rings);
    std::vector<Component> components(spectra.size() * rings);
    engine_.pool.for_each(spectra.size(), [&](size_t m) {
      const std::vector<float> products = host_->download(host_->multiply(
          host_->upload_rows(transposed(spectra[m])), host_->upload_rows(spectra[m])));
      const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf> solver(
          Eigen::Map<const Eigen::MatrixXf>(products.data(), side, side) / training_directions);
      for (Eigen::Index i = 0; i < side; ++i) {
        const auto vector = solver.eigenvectors().col(i);
        components[m * rings + i] = {solver.eigenvalues()[i], m, {vector.begin(), vector.end()}};
      }
    });
    sort_stably(components, std::greater(), &Component::variance);
    components.resize(depth_.terms);
    sort_stably(components, std::less(), &Component::harmonic);
    return components;
  }

  /// The transforms for patterns and for the master.
  std::pair<RingTransform, RingTransform> principal_components() const {
    const std::vector<Component> components = leading_components();
    RingTransform for_patterns{depth_.angles, {}, Matrix<float>({depth_.terms, depth_.rings})};
    for (size_t m = 0; m <= components.back().harmonic + 1; ++m) {
      for_patterns.first_term.push_back(static_cast<std::uint32_t>(
          std::ranges::lower_bound(components, m, {}, &Component::harmonic) - components.begin()));
    }
    RingTransform for_master = for_patterns;
    for (size_t k = 0; k < components.size(); ++k) {
      const auto& [variance, m, vector] = components[k];
      // The standard deviation of a term's real part, under a random rotation about the axis.
      const double deviation = std::sqrt(std::max(variance / (m == 0 ? 1.0 : 2.0), 1e-30));
      for (size_t t = 0; t < depth_.rings; ++t) {
        for_patterns.weights(k, t) =
            static_cast<float>(vector[t] / std::sqrt(areas_[t]) * deviation * series_factor(m));
        for_master.weights(k, t) = static_cast<float>(vector[t] * std::sqrt(areas_[t]) / deviation);
      }
    }
    return {std::move(for_patterns), std::move(for_master)};
  }

  const Engine& engine_;
  const policy::Depth& depth_;
  std::unique_ptr<Backend> host_ = make_cpu_backend();
  std::shared_ptr<const CubeMap> map_;
  float blurred_share_;
  RingSampler sampler_;
  std::vector<double> areas_;  ///< The weight of each ring.
};

}  // namespace

MasterRings::MasterRings(const Engine& engine, const Phase& phase, const policy::Depth& usual,
                         double reach_radians, const Remember& remember)
    : depth(adapted(usual, phase, reach_radians)),
      directions(phase.symmetry, depth.spacing_radians) {
  const std::string recipe =
      fmt::format("rings {} {} {} {} {} {} {} {} {} {}", recipe_version, depth.spacing_radians,
                  reach_radians, depth.blur_share, depth.rings, depth.angles, depth.terms,
                  phase.map->lowest(), phase.map->step(), make_cpu_backend()->description());
  std::uint64_t key = hash_bytes(std::as_bytes(std::span(recipe)));
  key = hash_bytes(std::as_bytes(phase.map->texels()), key);
  key = hash_bytes(std::as_bytes(std::span(phase.symmetry.operators())), key);
  const std::vector<std::byte> bytes = remember(key, [&] {
    return Expander(engine, *phase.map, depth, reach_radians).expand(directions.frames());
  });
  ByteReader reader(bytes);
  const size_t count = directions.frames().size();
  blurred_share = reader.take_all<float>().at(0);
  transform = {depth.angles, reader.take_all<std::uint32_t>(),
               reader.take_matrix<float>(depth.terms)};
  coefficients =
      std::make_shared<const Matrix<std::int8_t>>(reader.take_matrix<std::int8_t>(count));
  steps = reader.take_all<float>();
  squares = reader.take_matrix<float>(count);
}

policy::Depth MasterRings::adapted(policy::Depth depth, const Phase& phase, double reach_radians) {
  const double view = std::sin(reach_radians / 2) / std::sin(policy::usual_reach_radians / 2);
  // The width is rounded, so that the last digits of a back end's cube map decide nothing.
  const double width = std::round(10 * band_width_radians(*make_cpu_backend(), *phase.map) /
                                  policy::usual_band_width_radians) /
                       10;
  const double bands =
      std::pow(std::clamp(width, policy::least_spacing_share, 1.0), depth.narrow_band_power);
  depth.spacing_radians *=
      std::clamp(std::min(view, std::sqrt(bands)), policy::least_spacing_share, 1.0);
  depth.terms =
      round_up(static_cast<size_t>(static_cast<double>(depth.terms) / std::pow(bands, 1.5)),
               RingTransform::term_step);
  depth.gain /= static_cast<float>(bands);
  return depth;
}

size_t MasterRings::needed_bytes(const Phase& phase, const policy::Depth& usual,
                                 double reach_radians) {
  const policy::Depth depth = adapted(usual, phase, reach_radians);
  const double on_sphere = 4 * std::numbers::pi / std::pow(depth.spacing_radians, 2);
  const auto count = static_cast<size_t>(1.2 * on_sphere) / phase.symmetry.operators().size();
  const size_t each = 2 * depth.terms + 2 * square_harmonics * square_zones * sizeof(float);
  // A second copy is on its way to or from the cache.
  return 2 * count * each + static_cast<size_t>(64 * on_sphere) +
         training_directions * depth.angles * depth.rings * sizeof(float);
}

RingTransform MasterRings::mask_transform(const policy::Depth& depth) {
  RingTransform sums{
      depth.angles, {}, Matrix<float>({square_harmonics * square_zones, depth.rings})};
  for (size_t m = 0; m <= square_harmonics; ++m)
    sums.first_term.push_back(static_cast<std::uint32_t>(m * square_zones));
  for (size_t m = 0; m < square_harmonics; ++m) {
    for (size_t t = 0; t < depth.rings; ++t)
      sums.weights(m * square_zones + t * square_zones / depth.rings, t) = 1;
  }
  return sums;
}

}  // namespace kikudex
