#pragma once

#include <memory>
#include "run/team.hpp"

namespace kikudex {

class MpiTeam : public Team {
 public:
  /// With any code but 0, it ends all ranks.
  virtual void leave(int exit_code) = 0;
};

/// Throws InputError if the build has no MPI, or the launcher has not connected the ranks.
std::unique_ptr<MpiTeam> start_mpi();

/// The ranks that mpirun or srun started; null for a plain run, which never touches MPI. Throws
/// InputError if there are several and this build has no MPI.
Team* join_launched_team();

/// The other ranks wait before they print an error. Most errors are the same on every rank, so the
/// leader prints it and ends the others before they repeat it.
void wait_for_leader_error();

/// With any code but 0, it ends all ranks.
void leave_launched_team(int exit_code);

}  // namespace kikudex
