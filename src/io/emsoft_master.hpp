#pragma once

#include <filesystem>
#include <optional>

#include "io/hdf5_file.hpp"
#include "simulation/master_pattern.hpp"

namespace kikudex {

/// Sums the atom sites, and the energies in the range (by default all). Each energy is weighted by
/// the electrons that the file's Monte Carlo run counted at it, or all equally if there was none.
MasterPattern read_emsoft_master(const std::filesystem::path& path,
                                 std::optional<EnergyRange> energies = std::nullopt);

/// With one site and one energy.
void write_emsoft_master(hdf5::File& file, const MasterPattern& master);

}  // namespace kikudex
