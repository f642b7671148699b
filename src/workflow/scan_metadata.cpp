#include "workflow/scan_metadata.hpp"

#include <fmt/format.h>
#include "core/text.hpp"
#include "io/maps/map_file.hpp"
#include "io/pattern_centres.hpp"

namespace kikudex {

void add_metadata(const std::filesystem::path& metadata, const std::string& scan_label,
                  bool shape_is_given, ScanFile& scan, Monitor& monitor) {
  const OrientationMap map = read_map(metadata, monitor, {scan.group, std::vector<std::string>()});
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
    monitor.warn(fmt::format("{} is a map of {}, but {} one of {}; is scan.metadata of this scan?",
                             name, to_string(map.grid.shape()), scan_label,
                             to_string(*scan.map_shape)));
  }
  const MapGeometry& given = map.geometry;
  if (!scan.step) scan.step = map.grid.step();
  if (!scan.pc && given.pc) {
    const PatternCentre pc =
        to_bruker(*given.pc, given.pc_convention,
                  given.pattern_shape.value_or(scan.patterns->shape()), given.pixel_size_um);
    if (is_plausible(pc)) scan.pc = pc;
  }
  if (!scan.sample_tilt_deg) scan.sample_tilt_deg = given.sample_tilt_deg;
  if (!scan.tilt_deg) scan.tilt_deg = given.tilt_deg;
  if (!scan.azimuthal_deg) scan.azimuthal_deg = given.azimuthal_deg;
  if (!scan.kv) scan.kv = given.kv;
}

}  // namespace kikudex
