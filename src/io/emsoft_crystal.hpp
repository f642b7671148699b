#pragma once

// The group /CrystalData, which all of EMsoft's files share.

#include "crystal/structure.hpp"
#include "io/hdf5_file.hpp"

namespace kikudex {

/// Refuses a setting whose axes are not those that Symmetry assumes.
Structure read_crystal_data(const hdf5::File& file);

void write_crystal_data(hdf5::File& file, const Structure& structure);

}  // namespace kikudex
