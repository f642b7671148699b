// Oxford's .h5oina, whose angles are all in radians.

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "io/scans/h5ebsd.hpp"

namespace kikudex {
namespace {

void read_h5oina_angles(H5Ebsd& oxford, Monitor& monitor) {
  const auto degrees = [](double radians) { return std::remainder(radians / to_radians(1), 360); };
  if (const std::optional<double> tilt = oxford.header.number("Tilt Angle")) {
    oxford.scan.sample_tilt_deg = usable_sample_tilt(degrees(*tilt));
  }
  // Without a detector, all three are zero.
  const std::vector<double> euler = oxford.values("Header/Detector Orientation Euler");
  if (euler.size() == 3 && euler[1] > 0 && euler[1] < 7) {
    oxford.scan.tilt_deg = degrees(euler[1]) - 90;
    if (std::abs(degrees(euler[0])) > 0.1 || std::abs(degrees(euler[2])) > 0.1) {
      monitor.warn(fmt::format(
          "{}: the detector's first and third Euler angles, {:.2f} and {:.2f} degrees, are not "
          "applied, so orientations may differ from AZtec's by as much; detector.azimuthal and "
          "detector.twist can make up for them",
          oxford.header.label(), degrees(euler[0]), degrees(euler[2])));
    }
  }
  const double axis = degrees(oxford.header.number("Tilt Axis").value_or(0));
  if (std::abs(axis) > 0.1) {
    monitor.warn(
        fmt::format("{}: the tilt axis lies {:.3g} degrees from the map's x axis, but orientations "
                    "are given as if it lay along it",
                    oxford.header.label(), axis));
  }
  const std::vector<double> turn = oxford.values("Header/Specimen Orientation Euler");
  if (turn.size() == 3 && std::abs(turn[0]) + std::abs(turn[1]) + std::abs(turn[2]) > 1e-4) {
    monitor.note(
        fmt::format("{}: the specimen's own orientation ({:.4g}, {:.4g}, {:.4g} degrees) is not "
                    "applied; output.sample_rotation turns exported maps",
                    oxford.header.label(), degrees(turn[0]), degrees(turn[1]), degrees(turn[2])));
  }
}

}  // namespace

ScanFile read_h5oina_scan(const hdf5::File& file, const ScanLocation& location, Monitor& monitor) {
  H5Ebsd oxford(file, location.group, monitor);
  ScanFile& scan = oxford.scan;
  scan.format = "oxford-h5oina";
  const auto holds = [&](const std::string& name) {
    return oxford.ebsd.has_dataset("Data/" + name) &&
           oxford.ebsd.dataset("Data/" + name).size() > 0;
  };
  const bool processed =
      holds("Processed Patterns") && (location.processed || !holds("Unprocessed Patterns"));
  oxford.open_patterns(processed ? "Processed Patterns" : "Unprocessed Patterns", "Pattern Height",
                       "Pattern Width",
                       "export it again from AZtec 6 or later with its patterns, or name its .ebsp "
                       "file as scan.file and this one as scan.metadata");
  if (processed != location.processed) {
    monitor.note(fmt::format("{} holds only {} patterns, so those are taken", file.label(),
                             processed ? "processed" : "unprocessed"));
  }
  if (processed) {
    scan.background_removed = oxford.header.number("Static Background Correction") != 0.0;
  } else {
    oxford.read_background("Unprocessed Static Background");
  }
  oxford.read_grid("Y Cells", "X Cells", "Y Step", "X Step");
  set_pattern_centres(
      scan,
      {oxford.values("Data/Pattern Center X"), oxford.values("Data/Pattern Center Y"),
       oxford.values("Data/Detector Distance")},
      PcConvention::oxford);
  oxford.place_by("Data/Y", "Data/X");
  read_h5oina_angles(oxford, monitor);
  scan.kv = usable_kv(oxford.header.number("Beam Voltage"));
  return std::move(scan);
}

}  // namespace kikudex
