#include "io/vendor_headers.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"
#include "crystal/orientation.hpp"
#include "io/header_values.hpp"

namespace kikudex {
namespace {

VendorHeader header_with_pcs(const hdf5::Group& scan, const std::string& folder,
                             const std::array<const char*, 3>& names, PcConvention convention) {
  VendorHeader header;
  for (size_t axis = 0; axis < names.size(); ++axis)
    header.pcs.at(axis) = stored_values(scan, folder + names.at(axis));
  header.pc_convention = convention;
  return header;
}

}  // namespace

std::vector<double> stored_values(const hdf5::Group& group, const std::string& path) {
  constexpr size_t most_values = 250'000'000;
  if (!group.has_dataset(path)) return {};
  const hdf5::Dataset dataset = group.dataset(path);
  if (dataset.size() > most_values) {
    dataset.fail(fmt::format("it claims {} values, and the limit is {}; export a smaller area",
                             with_commas(dataset.size()), with_commas(most_values)));
  }
  return dataset.read_all<double>();
}

VendorHeader read_edax_header(const hdf5::Group& scan) {
  VendorHeader edax = header_with_pcs(scan, "EBSD/Header/Pattern Center Calibration/",
                                      {"x-star", "y-star", "z-star"}, PcConvention::edax);
  const hdf5::Group header = scan.group("EBSD/Header");
  edax.set_up.sample_tilt_deg = usable_sample_tilt(header.number("Sample Tilt"));
  edax.set_up.tilt_deg = header.number("Camera Elevation Angle");
  edax.set_up.azimuthal_deg = header.number("Camera Azimuthal Angle");
  return edax;
}

VendorHeader read_oxford_header(const hdf5::Group& scan, Monitor& monitor) {
  VendorHeader oxford = header_with_pcs(
      scan, "EBSD/Data/", {"Pattern Center X", "Pattern Center Y", "Detector Distance"},
      PcConvention::oxford);
  const hdf5::Group header = scan.group("EBSD/Header");
  StatedSetUp& set_up = oxford.set_up;
  const auto degrees = [](double radians) { return std::remainder(to_degrees(radians), 360); };
  set_up.kv = usable_kv(header.number("Beam Voltage"));
  set_up.sample_tilt_deg = usable_sample_tilt(degrees(header.number("Tilt Angle").value_or(0)));
  // Without a detector, all three are zero.
  const std::vector<double> euler = stored_values(header, "Detector Orientation Euler");
  if (euler.size() == 3 && euler[1] > 0 && euler[1] < 7) {
    set_up.tilt_deg = degrees(euler[1]) - 90;
    if (std::abs(degrees(euler[0])) > 0.1 || std::abs(degrees(euler[2])) > 0.1) {
      set_up.caveats.push_back(fmt::format(
          "{}: the detector's first and third Euler angles, {:.2f} and {:.2f} degrees, are not "
          "applied, so orientations may differ from AZtec's by as much; detector.azimuthal and "
          "detector.twist can make up for them",
          header.label(), degrees(euler[0]), degrees(euler[2])));
    }
  }
  const double axis = degrees(header.number("Tilt Axis").value_or(0));
  if (std::abs(axis) > 0.1) {
    set_up.caveats.push_back(
        fmt::format("{}: the tilt axis lies {:.3g} degrees from the map's x axis, but orientations "
                    "are given as if it lay along it",
                    header.label(), axis));
  }
  const std::vector<double> turn = stored_values(header, "Specimen Orientation Euler");
  if (turn.size() == 3 && std::abs(turn[0]) + std::abs(turn[1]) + std::abs(turn[2]) > 1e-4) {
    monitor.note(
        fmt::format("{}: the specimen's own orientation ({:.4g}, {:.4g}, {:.4g} degrees) is not "
                    "applied; output.sample_rotation turns exported maps",
                    header.label(), degrees(turn[0]), degrees(turn[1]), degrees(turn[2])));
  }
  return oxford;
}

VendorHeader read_bruker_header(const hdf5::Group& scan) {
  VendorHeader bruker =
      header_with_pcs(scan, "EBSD/Data/", {"PCX", "PCY", "DD"}, PcConvention::bruker);
  const hdf5::Group header = scan.group("EBSD/Header");
  bruker.set_up.sample_tilt_deg =
      usable_sample_tilt(header.number(header.has("SampleTilt") ? "SampleTilt" : "Sample Tilt"));
  bruker.set_up.tilt_deg = header.number("CameraTilt");
  bruker.set_up.kv = usable_kv(header.number("KV"));
  return bruker;
}

VendorHeader read_kikuchipy_header(const hdf5::Group& scan) {
  // Old files have xpc, ypc and zpc instead, in whichever convention their user had in mind.
  VendorHeader saved =
      header_with_pcs(scan, "EBSD/Header/", {"pcx", "pcy", "pcz"}, PcConvention::bruker);
  saved.set_up.sample_tilt_deg = usable_sample_tilt(scan.number("EBSD/Header/sample_tilt"));
  saved.set_up.tilt_deg = scan.number("EBSD/Header/elevation_angle");
  saved.set_up.azimuthal_deg = scan.number("EBSD/Header/azimuth_angle");
  saved.set_up.twist_deg = scan.number("EBSD/Header/twist_angle");
  saved.set_up.kv = usable_kv(scan.number("SEM/Header/beam_energy"));
  return saved;
}

}  // namespace kikudex
