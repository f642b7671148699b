#pragma once

#include "core/monitor.hpp"
#include "crystal/cif_fields.hpp"
#include "crystal/structure.hpp"

namespace kikudex {

/// Gives a structure, whose cell and sites are set, the space group that a CIF states by its
/// operators, else its Hall symbol, else its name, else its number. Throws InputError.
void read_cif_symmetry(const CifFields& fields, Structure& structure, Monitor& monitor);

}  // namespace kikudex
