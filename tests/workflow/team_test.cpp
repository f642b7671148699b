#include "workflow/team.hpp"
#include <algorithm>
#include <atomic>
#include "support/helpers.hpp"

namespace kikudex {

namespace {

TEST(Team, HasEachItemWorkedOnOnceAndHandsOnTheLeadersBytes) {
  std::vector<std::atomic<int>> visits(101);
  std::atomic<int> informed = 0;
  run_as_team(3, [&](Team& team) {
    std::vector<std::byte> bytes(team.seat().rank + 1, std::byte{7});
    team.broadcast(bytes);
    informed += bytes == std::vector{std::byte{7}} ? 1 : 0;
    team.divide(visits.size(), [&](Share share) {
      for (size_t i = 0; i < share.count; ++i) ++visits[share.first + i];
    });
    EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), 101);
  });
  EXPECT_EQ(informed, 3);
}

TEST(Team, AFailureReleasesThoseWhoWaitAndIsTheOneThrown) {
  const auto job = [](Team& team) {
    if (team.leads()) throw InputError("the leader's");
    std::vector<std::byte> bytes;
    team.broadcast(bytes);
  };
  EXPECT_THAT([&] { run_as_team(3, job); }, refuses_with("the leader's"));
}

}  // namespace

}  // namespace kikudex
