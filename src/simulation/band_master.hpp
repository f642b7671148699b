#pragma once

#include "simulation/master_pattern.hpp"

namespace kikudex {

/// A drawing of nickel's strongest Kikuchi bands at 20 kV, for the demo and the benchmark. The
/// bands' places and widths are right, but not their profiles: do not index real patterns with it.
MasterPattern nickel_band_master(size_t side = 401);

}  // namespace kikudex
