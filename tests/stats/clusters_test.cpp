#include "stats/clusters.hpp"

#include <gtest/gtest.h>

#include "kernels/devices.hpp"

namespace kikudex {
namespace {

class Clusters : public testing::Test {
 protected:
  static Orientation about_z(double degrees) {
    return {from_axis_angle({0, 0, 1}, to_radians(degrees))};
  }

  std::vector<ClusterRule> rules{{Symmetry::of_space_group(225), 333227},
                                 {Symmetry::of_space_group(152), 1333333}};
};

TEST_F(Clusters, SeveralGoodMatchesOutweighOneSlightlyBetterTwin) {
  const std::vector<Candidate> candidates{{about_z(60), 1, 0.50F},
                                          {about_z(0), 1, 0.49F},
                                          {about_z(121), 1, 0.48F},
                                          {about_z(-1), 1, 0.47F},
                                          {about_z(30), 1, 0.30F}};
  const std::vector<Cluster> clusters = cluster_matches(candidates, rules);
  ASSERT_EQ(clusters.size(), 3);
  EXPECT_EQ(clusters[0].members.size(), 3);
  EXPECT_NEAR(to_degrees(rotation_radians(clusters[1].members[0].q)), 60, 1e-9);
}

TEST_F(Clusters, ManyPoorMatchesDoNotOutweighAGoodOne) {
  std::vector<Candidate> candidates(20, {about_z(20), 0, 0.2F});
  candidates[0] = {about_z(0), 0, 0.5F};
  EXPECT_EQ(cluster_matches(candidates, rules).front().members.size(), 1);
}

TEST_F(Clusters, PhasesNeverShareAClusterAndATieGoesToTheBestMatch) {
  const std::vector<Candidate> candidates{{about_z(0), 1, 0.4F}, {about_z(0), 0, 0.4F}};
  const std::vector<Cluster> clusters = cluster_matches(candidates, rules);
  ASSERT_EQ(clusters.size(), 2);
  EXPECT_EQ(clusters[0].phase, 1);
}

TEST_F(Clusters, ATinyDictionaryDoesNotAverageUnrelatedOrientations) {
  rules[0] = {Symmetry::of_space_group(225), 5};
  const std::vector<Candidate> candidates{{about_z(0), 0, 0.4F}, {about_z(15), 0, 0.39F}};
  EXPECT_EQ(cluster_matches(candidates, rules).size(), 2);
}

TEST_F(Clusters, TheMeanCrossesTheZonesFaceAndEndsUpInside) {
  // For a cube, 44.5 and -43.5 degrees about z are 2 apart, around 45.5, which is -44.5.
  const std::vector<Candidate> candidates{{about_z(44.5), 0, 0.4F}, {about_z(-43.5), 0, 0.4F}};
  const std::vector<MeanOrientation> means =
      fit_clusters(*make_cpu_backend(), cluster_matches(candidates, rules), rules);
  ASSERT_EQ(means.size(), 1);
  EXPECT_LT(norm(means[0].orientation.q - about_z(-44.5).q), 1e-9);
  EXPECT_NEAR(to_degrees(2 * std::sqrt(3 / means[0].kappa)), 1, 1e-3);  // The RMS spread.
}

}  // namespace
}  // namespace kikudex
