#include "app/launcher.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

namespace kikudex {

namespace {

bool has_other_ranks() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"},
                             [](const char* name) {
                               const char* value = std::getenv(name);
                               return value != nullptr && std::strtol(value, nullptr, 10) > 1;
                             });
}

std::unique_ptr<MpiTeam> launched_team;

}  // namespace

Team* join_launched_team() {
  if (!has_other_ranks()) return nullptr;
  launched_team = start_mpi();
  return launched_team.get();
}

void wait_for_leader_error() {
  if (launched_team && !launched_team->leads())
    std::this_thread::sleep_for(std::chrono::seconds(2));
}

void leave_launched_team(int exit_code) {
  if (launched_team) launched_team->leave(exit_code);
}

}  // namespace kikudex
