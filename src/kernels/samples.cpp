#include "kernels/samples.hpp"

#include <cmath>
#include <utility>
#include "kernels/gauss_newton.hpp"

namespace kikudex {

Matrix<float> random_unit_rows(Shape shape, RandomStream random) {
  Matrix<float> rows(shape);
  for (size_t r = 0; r < shape.rows; ++r) {
    double energy = 0;
    for (float& value : rows.row(r)) {
      value = random.uniform() - 0.5F;
      energy += double{value} * value;
    }
    const auto scale = static_cast<float>(1 / std::sqrt(energy));
    for (float& value : rows.row(r)) value *= scale;
  }
  return rows;
}

SharedTransform random_transform(size_t pixel_count, Shape size, size_t ring_points,
                                 RandomStream random) {
  // As in a real one, the low harmonics have the most terms.
  const size_t harmonics = 3 * ring_points / 8, all = harmonics * harmonics;
  RingTransform transform{ring_points, {}, random_unit_rows(size, random)};
  for (size_t m = 0; m <= harmonics; ++m) {
    transform.first_term.push_back(
        static_cast<std::uint32_t>(size.rows * (all - (harmonics - m) * (harmonics - m)) / all));
  }
  std::vector<RingTransform::Tap> taps;
  taps.reserve(4 * pixel_count);
  for (std::uint32_t i = 0; i < 4 * pixel_count; ++i) {
    taps.push_back({i / 4, static_cast<std::uint32_t>(random.next() % (size.columns * ring_points)),
                    random.uniform()});
  }
  transform.set_taps(pixel_count, taps);
  return std::make_shared<const RingTransform>(std::move(transform));
}

SharedTable random_table(const RingTransform& transform, size_t directions, RandomStream random) {
  Matrix<float> scales({directions, PolarTable::sectors});
  for (float& scale : scales.values()) scale = (1 + random.uniform() / 4) / 1000;
  auto codes = std::make_shared<Matrix<std::int8_t>>(Shape{directions, 2 * transform.terms()});
  for (std::int8_t& code : codes->values()) code = static_cast<std::int8_t>(random.next());
  return std::make_shared<const PolarTable>(transform.ring_points, transform.first_term,
                                            std::move(codes), std::move(scales));
}

CubeMap banded_cube_map(size_t side) {
  constexpr double half_width = to_radians(3);
  RandomStream random(1, "bands");
  std::array<Vector3, 16> normals;
  for (Vector3& normal : normals) normal = rotate(random.rotation(), {0, 0, 1 / half_width});
  std::vector<float> corners;
  corners.reserve(6 * (side + 1) * (side + 1));
  for (const View& face : CubeMap::corner_views(side)) {
    for (size_t i = 0; i < (side + 1) * (side + 1); ++i) {
      const Vector3 ray = normalized(face.ray(i / (side + 1), i % (side + 1)));
      double sum = 0;
      for (const Vector3& normal : normals) sum += 1 / (1 + dot(normal, ray) * dot(normal, ray));
      corners.push_back(static_cast<float>(sum));
    }
  }
  return {side, corners};
}

View random_view(Shape shape, RandomStream& random) {
  const float pixel = 2 / static_cast<float>(shape.columns);
  return rotated({{-1, -1, 1}, {0, pixel, 0}, {pixel, 0, 0}}, random.rotation());
}

VmfProblem random_vmf_problem(Shape shape, std::vector<Quaternion> operators) {
  VmfProblem problem{Matrix<Quaternion>(shape), Matrix<float>(shape, 1), std::move(operators), 1};
  RandomStream random(1, "vMF samples");
  for (size_t set = 0; set < shape.rows; ++set) {
    const Quaternion mean = random.rotation();
    for (size_t i = 0; i < shape.columns; ++i) {
      problem.samples(set, i) = problem.operators[i % problem.operators.size()] *
                                normalized(mean + 0.02 * random.rotation());
    }
  }
  return problem;
}

}  // namespace kikudex
