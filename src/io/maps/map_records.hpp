#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/monitor.hpp"
#include "io/maps/vendor_phases.hpp"
#include "scan/orientation_map.hpp"

namespace kikudex {

inline constexpr size_t most_map_file_points = 500'000'000;
inline constexpr size_t most_map_phases = 256;
inline constexpr std::int32_t emsphinx_no_phase = 255;

/// Another program's map as its file has it: in any order, in its frames, with its numbers for the
/// phases.
struct MapRecords {
  OrientationMap map;  ///< Without grid, region and phases. A phase below 0 is not indexed.
  std::map<std::int32_t, VendorPhase> phases;
  bool oxford_frames = false;

  /// Of each record; NaN where unknown. If there are none, the records are in the map's order.
  std::vector<Micrometres> positions;
  // What the header says.
  std::optional<Shape> shape;
  Micrometres step;  ///< 0 where unknown.
  bool hexagonal = false;
};

/// Numbers the phases from 0, converts the frames, and puts each point in its place. Messages call
/// the file `name`.
OrientationMap assemble_map(MapRecords records, const std::string& name, Monitor& monitor);

/// EDAX counts several phases from 1, with 0 for none. EMSphInx counts from 0, whatever its header
/// says.
enum class PhaseCounting : std::uint8_t { edax, emsphinx };

/// Turns the phase column of an .ang file, or of an HDF5 file like EDAX's, into the header's
/// numbers, with -1 for none. `confidence` is null if the file has no such column.
void settle_phase_column(MapRecords& records, PhaseCounting counting,
                         const std::vector<float>* confidence);

/// Keeps a pattern centre, unless it is one of the placeholders that programs write.
void set_map_pc(MapGeometry& geometry, const std::array<double, 3>& pc, PcConvention convention);

// The steps of assemble_map() that have files of their own.

/// The header's step, unless it lacks one or the positions show that it is rounded. MTEX rounds it
/// to three decimals and EMsoft to two, and the error adds up along a row.
Micrometres true_step(const MapRecords& records);

/// Gives records.map its grid and region, and puts its lists in that order. The header's grid is
/// used if the positions agree with it. Otherwise the grid comes from the positions.
void place_records(MapRecords& records, const std::string& name, Monitor& monitor);

/// The rotation that takes an orientation from a file's crystal frame to ours, on the left. The
/// text names the cell's axes along two Cartesian ones, as in "X||a*, Z||c" or "a || x, c* || z".
/// None if it is not understood, or names axes that are not perpendicular in this cell.
std::optional<SymmetryOp> rotation_from_alignment(std::string_view text,
                                                  const Structure& structure);

}  // namespace kikudex
