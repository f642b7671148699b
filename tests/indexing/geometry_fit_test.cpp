#include <gtest/gtest.h>

#include "core/dot_product.hpp"
#include "indexing/fit/derivatives.hpp"
#include "indexing/fit/geometry_fit.hpp"
#include "indexing/policy.hpp"
#include "kernels/devices.hpp"
#include "kernels/reference/reference.hpp"
#include "support/small_scan.hpp"

namespace kikudex {
namespace {

class GeometryFitting : public testing::Test {
 protected:
  static constexpr Detector detector{{61, 75}, {0.45, 0.25, 0.55}, {70, 5, 2, -1}};

  /// Each is half a degree from the truth.
  std::vector<Anchor> anchors() const {
    std::vector<Anchor> all;
    for (size_t point = 0; point < small.patterns.grid().size(); ++point) {
      const SymmetryOp error{
          from_axis_angle({1, static_cast<double>(point % 3), -1}, to_radians(0.5))};
      all.push_back({point, 0, error * small.patterns.truth(point).orientation});
    }
    return all;
  }

  GeometryFit fitted(const PatternModel& model, const DriftDirections* drift) {
    const ScanReader reader = small.reader();
    const RowFormat format = fine_format(small.set_up);
    return fit_geometry({reader, format, anchors()}, model, anchors(), drift);
  }

  std::unique_ptr<Backend> backend = make_cpu_backend();
  SmallScan small{
      *backend, square_grid({6, 6}), {.correlation = 0.7, .grain_points = 1}, 2, detector};
};

TEST_F(GeometryFitting, EachDerivativeAgreesWithAFiniteDifferenceOfTheReferenceProjection) {
  constexpr size_t binning = 2;
  const std::shared_ptr<const CubeMap> map =
      blurred_cube_map(*backend, small.device.pool, *small.phases[0].map, to_radians(1));
  const Rotation<Crystal, Screen> to_crystal = from_euler({0.4, 0.9, 1.3}) * detector.mounting();
  const Detector binned = detector.binned(binning);
  for (size_t parameter = 0; parameter < 6; ++parameter) {
    const auto projected = [&](double step) {
      Vector3 unit{};
      unit[parameter % 3] = 1;
      const Vector3 shift = scaled(unit, parameter < 3 ? 0 : step);
      const SymmetryOp rotation{from_axis_angle(unit, parameter < 3 ? step : 0)};
      return reference::project(
          *map, detector.with_pc(detector.pc + shift).binned(binning).view(rotation * to_crystal),
          binned.shape);
    };
    constexpr double step = 0.002;
    const Matrix<float> ahead = projected(step), behind = projected(-step);
    const RayTangent tangent =
        (parameter < 3 ? rotation_tangents(to_crystal)
                       : pc_tangents(detector.shape, binning))[parameter % 3];
    const Matrix<float> rows = pattern_derivatives(*backend, *map, binned, to_crystal,
                                                   Mask::whole(binned.shape), {&tangent, 1});
    double error = 0, size = 0, product = 0;
    for (size_t pixel = 0; pixel < rows.columns(); ++pixel) {
      const double expected = (ahead.values()[pixel] - behind.values()[pixel]) / (2 * step);
      error += std::pow(rows(1, pixel) - expected, 2);
      size += expected * expected;
      product += expected * rows(1, pixel);
    }
    // The map's slope is constant along each texel and has 256 levels, so two stencils differ a
    // little.
    EXPECT_LT(std::sqrt(error / size), 0.12) << "parameter " << parameter;
    EXPECT_NEAR(product / size, 1, 0.02) << "parameter " << parameter;
  }
}

TEST_F(GeometryFitting, FindsThePatternCentreAndTheOrientationsWithinItsErrors) {
  PatternModel model = small.model();
  model.detector.pc = detector.pc + Vector3{0.008, -0.006, 0.01};
  const GeometryFit fit = fitted(model, nullptr);
  const Vector3 error = fit.model.detector.pc - detector.pc;
  for (size_t axis = 0; axis < 3; ++axis) {
    EXPECT_LT(fit.pc_error[axis], 0.001);
    EXPECT_LT(std::abs(error[axis]), 4 * fit.pc_error[axis]);
  }
  EXPECT_GT(fit.score, fit.score_before);
  for (const Anchor& anchor : fit.anchors)
    EXPECT_LT(small.error_deg(anchor.point, anchor.orientation), 0.25);
}

TEST(PatternCentreDrift, IsThatOfABeamOnATiltedPlane) {
  const DriftDirections drift =
      drift_directions({{60, 80}, {0.5, 0.3, 0.6}, {70, 10}}, usual_map_axes);
  // The surface stands at 30 degrees to the screen. The sign depends on the map's direction only.
  EXPECT_NEAR(drift[0][0], 0, 1e-12);
  EXPECT_NEAR(drift[0][2] / drift[0][1], -std::tan(to_radians(30)), 1e-12);
  EXPECT_NEAR(std::abs(drift[1][0]), 60.0 / 80, 1e-12);
  EXPECT_NEAR(std::hypot(drift[1][1], drift[1][2]), 0, 1e-12);
}

TEST_F(GeometryFitting, TakesAFalseGradientOut) {
  PatternModel model = small.model();
  const DriftDirections drift = drift_directions(detector, usual_map_axes);
  model.variation.gradient = {scaled(drift[0], 0.002), scaled(drift[1], -0.002)};
  const GeometryFit fit = fitted(model, &drift);
  EXPECT_GT(fit.gradient_chi_squared, policy::least_gradient_chi_squared);
  for (size_t i = 0; i < 6; ++i) {
    EXPECT_LT(fit.gradient_error[i / 3][i % 3], 0.0005);
    EXPECT_LE(std::abs(fit.model.variation.gradient[i / 3][i % 3]),
              4 * fit.gradient_error[i / 3][i % 3] + 1e-12);
  }
}

}  // namespace

}  // namespace kikudex
