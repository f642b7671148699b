#pragma once

// Putting stored patterns where they belong on the map.

#include <optional>
#include <span>

#include "io/scans/scan_file.hpp"

namespace kikudex {

struct MapCell {
  size_t row = 0;
  size_t column = 0;
};

struct CellsOnLattice {
  Lattice lattice = Lattice::square;
  Micrometres step{};
  std::vector<std::optional<MapCell>> cells;
};

/// A position that is unknown is NaN.
bool is_somewhere(Micrometres place);

/// The cell of each position, which is NaN for none. None if they lie on no square or hexagonal
/// lattice.
std::optional<CellsOnLattice> cells_at(std::span<const Micrometres> positions);

/// The smallest map that holds them all.
Shape shape_around(std::span<const std::optional<MapCell>> cells);

/// Lattice::hexagonal_trimmed, unless a cell lies at the end of an odd row of a map of this shape.
Lattice hexagonal_lattice(std::span<const std::optional<MapCell>> cells, Shape shape);

/// Stored pattern i lies in cells[i], if anywhere; the map is the smallest that holds them all and
/// is not smaller than `least`. Sets the lattice, shape and holes, and puts patterns and point_pcs
/// in order. False, with nothing changed, if two share a cell or the map would be nearly empty.
bool place_in_cells(ScanFile& scan, Lattice lattice, std::span<const std::optional<MapCell>> cells,
                    Shape least = {});

/// The same from positions. Where they agree with the grid that the scan has already, that stays.
bool place_at_positions(ScanFile& scan, std::span<const Micrometres> positions);

/// A hexagonal scan may or may not store a last point in its odd rows, whatever its header says.
/// This is the lattice that the count shows, or else the one claimed.
Lattice lattice_for_count(Lattice claimed, Shape shape, size_t count);

}  // namespace kikudex
