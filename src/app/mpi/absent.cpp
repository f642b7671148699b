#include "app/launcher.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {

std::unique_ptr<MpiTeam> start_mpi() {
  throw InputError(
      "several ranks were started, but this kikudex was built without MPI; start only one, use "
      "--shard, "
      "or build it with MPI");
}

}  // namespace kikudex
