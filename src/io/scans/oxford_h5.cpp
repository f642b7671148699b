// Oxford's .h5oina.

#include <fmt/format.h>

#include <utility>

#include "io/scans/h5ebsd.hpp"

namespace kikudex {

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
  scan.background_removed =
      processed && oxford.header.number("Static Background Correction") != 0.0;
  if (!scan.background_removed)
    oxford.read_background(processed ? "Processed Static Background"
                                     : "Unprocessed Static Background");
  oxford.read_grid("Y Cells", "X Cells", "Y Step", "X Step");
  oxford.take_geometry(read_oxford_header(oxford.group, monitor));
  oxford.place_by("Data/Y", "Data/X");
  return std::move(scan);
}

}  // namespace kikudex
