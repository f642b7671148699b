#include "config/scan_metadata.hpp"

#include <fmt/format.h>
#include "core/text.hpp"
#include "io/maps/map_file.hpp"
#include "io/scans/readers.hpp"

namespace kikudex {
namespace {

/// False if the map does not have a pattern centre for every point of the scan.
bool take_point_pcs(const OrientationMap& map, ScanFile& scan) {
  const size_t count = scan.patterns->count();
  if (scan.map_shape != map.grid.shape() || map.size() != map.grid.size() || count > map.size() ||
      scan.lattice != map.grid.lattice())
    return false;
  std::array<std::vector<double>, 3> pcs;
  for (size_t axis = 0; axis < pcs.size(); ++axis) {
    const std::vector<float>* values = map.column(pc_columns.at(axis));
    if (values == nullptr) return false;
    pcs.at(axis).assign(values->begin(), values->end());
  }
  set_pattern_centres(scan, pcs, map.is_result ? PcConvention::bruker : map.geometry.pc_convention);
  return true;
}

void take_pc(const OrientationMap& map, const std::string& name, ScanFile& scan, Monitor& monitor) {
  const MapGeometry& given = map.geometry;
  if (!given.pc || take_point_pcs(map, scan)) return;
  const PatternCentre pc =
      to_bruker(*given.pc, given.pc_convention,
                given.pattern_shape.value_or(scan.patterns->shape()), given.pixel_size_um);
  if (is_plausible(pc)) scan.pc = pc;
  if (map.column(pc_columns[0]) != nullptr) {
    monitor.warn(fmt::format(
        "{}: it has a pattern centre for each point, but its points are not those of this scan, so "
        "one centre is used for all; `kikudex calibrate` can fit the gradient",
        name));
  }
}

}  // namespace

void add_metadata(const std::filesystem::path& metadata, const std::string& scan_label,
                  bool shape_is_given, ScanFile& scan, Monitor& monitor) {
  const OrientationMap map =
      read_map(metadata, monitor,
               {scan.group, std::vector<std::string>(pc_columns.begin(), pc_columns.end()), true});
  const std::string name = metadata.string();
  if (!scan.map_shape) {
    if (!shape_is_given && scan.patterns->count() > map.grid.shape().size()) {
      throw InputError(fmt::format(
          "{}: its map of {} is too small for the {} patterns of {}; scan.metadata must be the "
          "map of this scan, uncropped",
          name, to_string(map.grid.shape()), with_commas(scan.patterns->count()), scan_label));
    }
    scan.map_shape = map.grid.shape();
    scan.lattice = map.grid.lattice();
  } else if (*scan.map_shape != map.grid.shape()) {
    monitor.warn(fmt::format(
        "{} is a map of {}, but {} has a map of {}; check that scan.metadata belongs to this scan",
        name, to_string(map.grid.shape()), scan_label, to_string(*scan.map_shape)));
  }
  const MapGeometry& given = map.geometry;
  if (!scan.step) scan.step = map.grid.step();
  if (!scan.pc) take_pc(map, name, scan, monitor);
  if (!scan.sample_tilt_deg || !scan.tilt_deg || (!scan.map_axes && given.map_axes)) {
    for (const std::string& caveat : given.caveats) monitor.warn(caveat);
  }
  for (const auto value :
       {&StatedSetUp::sample_tilt_deg, &StatedSetUp::tilt_deg, &StatedSetUp::azimuthal_deg,
        &StatedSetUp::twist_deg, &StatedSetUp::kv}) {
    if (!(scan.*value)) scan.*value = given.*value;
  }
  if (!scan.map_axes) scan.map_axes = given.map_axes;
}

}  // namespace kikudex
