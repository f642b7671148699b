#include "kernels/polar.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "kernels/cpu/pixel_list.hpp"
#include "kernels/cpu/refinement.hpp"
#include "kernels/gauss_newton.hpp"

namespace kikudex {

void RingTransform::set_taps(size_t row_length, std::span<const Tap> unsorted) {
  pixels = row_length;
  first_tap.assign(rings() * ring_points + 1, 0);
  for (const Tap& tap : unsorted) ++first_tap.at(tap.cell + 1);
  std::partial_sum(first_tap.begin(), first_tap.end(), first_tap.begin());
  std::vector<std::uint32_t> next = first_tap;
  taps.resize(unsorted.size());
  for (const Tap& tap : unsorted) taps[next[tap.cell]++] = tap;
}

PolarTable::PolarTable(size_t angle_count, std::vector<std::uint32_t> first_terms,
                       std::shared_ptr<const Matrix<std::int8_t>> rows, Matrix<float> sector_scales)
    : angles(angle_count),
      first_term(std::move(first_terms)),
      coefficients(std::move(rows)),
      scales(std::move(sector_scales)),
      phases({angles, 2 * terms()}) {
  const std::vector<std::complex<float>> roots = roots_of_unity(angles);
  for (size_t r = 0; r < angles; ++r) {
    for (size_t m = 0; m < harmonics(); ++m) {
      for (size_t k = first_term[m]; k < first_term[m + 1]; ++k) {
        phases(r, k) = roots[m * r % angles].real();
        phases(r, terms() + k) = roots[m * r % angles].imag();
      }
    }
  }
}

std::int32_t fine_index(size_t direction, size_t angle, size_t angles,
                        const std::array<float, 3>& scores) {
  constexpr auto steps = static_cast<float>(PolarTable::fine_steps);
  const float bend = 2 * scores[1] - scores[0] - scores[2];
  const float shift = bend > 0 ? std::clamp((scores[2] - scores[0]) / (2 * bend), -0.5F, 0.5F) : 0;
  const size_t circle = angles * PolarTable::fine_steps;
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): the value is positive, and lround is slow.
  const auto ahead = static_cast<size_t>(steps * (shift + 1) + 0.5F);
  return static_cast<std::int32_t>(
      direction * circle +
      (((angle + angles - 1) * PolarTable::fine_steps + ahead) & (circle - 1)));
}

std::vector<std::complex<float>> roots_of_unity(size_t count) {
  std::vector<std::complex<float>> roots(count);
  for (size_t k = 0; k < count; ++k)
    roots[k] =
        std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(count));
  return roots;
}

std::vector<std::uint32_t> reversed_bits(size_t count) {
  std::vector<std::uint32_t> numbers(count);
  for (size_t k = 1; k < count; ++k)
    numbers[k] = static_cast<std::uint32_t>(numbers[k / 2] / 2 + k % 2 * (count / 2));
  return numbers;
}

RingSampler::RingSampler(const CubeMap& map, float level, Shape rings_and_points,
                         double ring_radians)
    : map_(map),
      level_(level),
      cells_(rings_and_points.size()),
      x_(round_up(cells_, cpu::PixelList::block)),
      y_(x_.size()) {
  const std::vector<std::complex<float>> roots = roots_of_unity(rings_and_points.columns);
  for (size_t ring = 0, cell = 0; ring < rings_and_points.rows; ++ring) {
    const auto radius = static_cast<float>(std::tan(ring_radians * static_cast<double>(ring)));
    for (const std::complex<float> root : roots) {
      x_[cell] = radius * root.real();
      y_[cell++] = radius * root.imag();
    }
  }
}

Matrix<float> RingSampler::sample(std::span<const Quaternion> frames) const {
  Matrix<float> cells({frames.size(), cells_});
  for (size_t i = 0; i < frames.size(); ++i) {
    cpu::look_up(map_, rotated({{0, 0, 1}, {0, 1, 0}, {1, 0, 0}}, frames[i]), y_.data(), x_.data(),
                 -level_, cells.row(i));
  }
  return cells;
}

}  // namespace kikudex
