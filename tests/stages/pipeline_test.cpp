#include "stages/pipeline.hpp"

#include <numbers>

#include "io/toml/file.hpp"
#include "kernels/devices.hpp"
#include "kernels/reference/reference.hpp"
#include "support/helpers.hpp"

namespace kikudex {
namespace {

class Stages : public testing::Test {
 protected:
  Pipeline pipeline_of(const std::string& stages) {
    Parameters root;
    apply_assignment(root, "preprocess=" + stages);
    return {root.get("preprocess"), {*backend, image.shape(), background}};
  }

  double error_of(const std::string& stages, const Matrix<float>& expected) {
    Buffer images = upload_images(*backend, {image});
    pipeline_of(stages).apply(*backend, images);
    return image_error(*backend, images, 0, expected.values());
  }

  std::unique_ptr<Backend> backend = make_cpu_backend();
  Matrix<float> image = random_image({25, 40}, 1);
  Matrix<float> background = random_image({25, 40}, 2, 50, 200);
};

TEST_F(Stages, DynamicBackgroundBlursByAnEighthOfTheWidth) {
  EXPECT_LT(error_of("[{stage='dynamic_background'}]",
                     reference::remove_background(image, reference::gaussian_blur(image, 5),
                                                  Removal::subtract)),
            1e-3);
}

TEST_F(Stages, HighPassScalesAWaveByItsCyclesPerPattern) {
  Matrix<float> expected(image.shape());
  for (size_t r = 0; r < 25; ++r) {
    for (size_t c = 0; c < 40; ++c) {
      const double cycles = 3 * static_cast<double>(r) / 25 + 4 * static_cast<double>(c) / 40;
      const double wave = std::sin(2 * std::numbers::pi * cycles);
      image(r, c) = static_cast<float>(7 + wave);
      expected(r, c) = static_cast<float>(wave * (1 - std::exp(-0.05 * 5 * 5)));
    }
  }
  EXPECT_LT(error_of("[{stage='high_pass'}]", expected), 1e-5);
}

TEST_F(Stages, EqualizeTilesAreTheLongerSideOverRegions) {
  EXPECT_LT(error_of("[{stage='equalize'}]", reference::equalize(image, 2)), 1e-6);
  EXPECT_LT(error_of("[{stage='equalize', regions=4}]", reference::equalize(image, 5)), 1e-6);
}

TEST_F(Stages, TheStaticBackgroundIsBinnedAlongWithThePatterns) {
  const std::string stages =
      "[{stage='bin', factor=3}, {stage='static_background', operation='divide'}]";
  EXPECT_LT(error_of(stages,
                     reference::remove_background(reference::bin(image, 3),
                                                  reference::bin(background, 3), Removal::divide)),
            1e-5);
  EXPECT_EQ(pipeline_of(stages).output_shape(), (Shape{8, 13}));
  EXPECT_EQ(pipeline_of("[{stage='bin', factor=3}, {stage='bin', factor=2}]").binning(), 6);
}

TEST_F(Stages, SimulatedPatternsPassThroughEqualizeAlone) {
  const Matrix<float> simulated = random_image({12, 20}, 3);
  Buffer images = upload_images(*backend, {simulated});
  pipeline_of(
      "[{stage='static_background'}, {stage='high_pass'}, {stage='equalize', regions=5},"
      " {stage='bin', factor=2}]")
      .apply_to_simulated(*backend, images);
  EXPECT_LT(image_error(*backend, images, 0, reference::equalize(simulated, 2).values()), 1e-6);
}

TEST_F(Stages, AnyStageThatKeepsTheShapeServesAndNoOther) {
  const Matrix<float> filled(image.shape(), 9);
  EXPECT_EQ(error_of("[{stage='fill', value=3}, {stage='square'}]", filled), 0);
  const auto making = [&](const char* stages) { return [=, this] { pipeline_of(stages); }; };
  EXPECT_THAT(making("[{stage='relu'}, {stage='min_pool', size=2}]"),
              refuses_with("preprocess.1", "25 x 40", "12 x 20", "'bin'"));
  EXPECT_THAT(making("[{stage='noise', sigma=1}]"), refuses_with("kikudex run"));
  EXPECT_THAT(making("[{stage='mean', over='stack'}]"), refuses_with("kikudex run"));
}

TEST_F(Stages, WrongTablesAreRefusedByName) {
  const auto making = [&](const char* stages) { return [=, this] { pipeline_of(stages); }; };
  EXPECT_THAT(making("[{stage='highpass'}]"), refuses_with("preprocess.0.stage", "'high_pass'"));
  EXPECT_THAT(making("[{stage='bin', facter=2}]"), refuses_with("facter", "'factor'"));
  EXPECT_THAT(making("[{stage='bin'}]"), refuses_with("preprocess.0.factor is missing"));
  EXPECT_THAT(making("[{stage='bin', factor=13}]"), refuses_with("25 x 40", "smaller"));
  EXPECT_THAT(making("['bin']"), refuses_with("[[preprocess]]"));
  EXPECT_THAT(making("[{stage='static_background'}, {stage='static_background'}]"),
              refuses_with("preprocess.1", "removed"));
  EXPECT_THAT(making("[{stage='equalize'}, {stage='static_background'}]"),
              refuses_with("put this stage first"));
}

}  // namespace
}  // namespace kikudex
