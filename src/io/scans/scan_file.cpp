#include "io/scans/scan_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "io/files.hpp"
#include "io/hdf5/patterns.hpp"
#include "io/images/image_file.hpp"
#include "io/scans/readers.hpp"
#include "io/vendors/unread_formats.hpp"

namespace kikudex {
namespace {

/// The end of a message that asks for scan.dataset.
std::string likely_datasets(const hdf5::File& file) {
  std::vector<std::string> found;
  for (const std::string& path : file.all_datasets()) {
    const hdf5::Extents extents = file.dataset(path).extents();
    if (found.size() < 5 && (extents.size() == 3 || extents.size() == 4)) {
      found.push_back(fmt::format("\"/{}\" ({})", path, fmt::join(extents, " x ")));
    }
  }
  if (found.empty()) return "though none here has three or four axes; is this the right file?";
  return fmt::format("such as {}", fmt::join(found, " or "));
}

[[noreturn]] void refuse_map_as_scan(const std::filesystem::path& path) {
  throw NoPatterns(
      fmt::format("{}: this is a map of orientations, and holds no patterns; name "
                  "the file of patterns as scan.file, and this one as scan.metadata",
                  path.string()));
}

ScanFile read_plain_dataset(const hdf5::File& file, const std::string& path) {
  if (!file.has_dataset(path)) {
    file.fail(fmt::format("there is no dataset \"{}\"; set scan.dataset to the one of patterns, {}",
                          path, likely_datasets(file)));
  }
  hdf5::Dataset dataset = file.dataset(path, 2);
  ScanFile scan;
  scan.format = "hdf5";
  if (const hdf5::Extents& extents = dataset.extents(); extents.size() == 4) {
    scan.map_shape = Shape{extents[0], extents[1]};
  }
  scan.linked_files = dataset.source_files();
  scan.patterns = dataset_patterns(std::move(dataset));
  return scan;
}

ScanFile read_hdf5_layout(const hdf5::File& file, const ScanLocation& location, Monitor& monitor) {
  if (!location.dataset.empty()) return read_plain_dataset(file, location.dataset);
  // Vendors differ in letter case, and EDAX starts names with a blank.
  const std::vector<std::string> members = file.members();
  const auto member = [&](std::string_view name) {
    return std::ranges::find(
        members, name, [](const std::string& spelled) { return lower_case(trim_blanks(spelled)); });
  };
  const auto named = member("manufacturer");
  const std::string maker = named == members.end() ? "" : lower_case(file.text(*named));
  if (maker == "kikuchipy") return read_kikuchipy(file, location, monitor);
  if (maker.starts_with("edax")) return read_edax_scan(file, location, monitor);
  if (maker.starts_with("bruker")) return read_bruker_scan(file, location, monitor);
  if (member("format version") != members.end() && member("index") != members.end()) {
    return read_h5oina_scan(file, location, monitor);
  }
  if (file.has("EMData/EBSD/EBSDPatterns")) return read_emsoft_scan(file);
  if (file.has("crystal_map") || maker.ends_with(".f90")) refuse_map_as_scan(location.file);
  file.fail(
      "this is not a scan with a known layout; set scan.dataset to the dataset of patterns, " +
      likely_datasets(file));
}

ScanFile read_hdf5_scan(const ScanLocation& location, Monitor& monitor) {
  const hdf5::File file = hdf5::File::open(location.file);
  ScanFile scan = read_hdf5_layout(file, location, monitor);
  // The header and the background may lie in further files than the patterns do.
  const std::set known(scan.linked_files.begin(), scan.linked_files.end());
  for (const std::filesystem::path& other : file.files_read()) {
    if (other != location.file && !known.contains(other)) scan.linked_files.push_back(other);
  }
  return scan;
}

ScanFile read_any_scan(const ScanLocation& location, Monitor& monitor) {
  const std::filesystem::path& path = location.file;
  if (std::error_code unknown; std::filesystem::is_directory(path, unknown)) {
    const std::optional<std::filesystem::path> nordif = find_file(path, "pattern.dat");
    return nordif ? read_nordif(*nordif, monitor) : read_image_folder(path, monitor);
  }
  if (first_bytes(path, 1).empty()) {
    throw InputError(fmt::format("{}: this file is empty; copy or export it again", path.string()));
  }
  if (location.dataset.empty()) refuse_unread_format(path);
  if (hdf5::has_signature(path)) return read_hdf5_scan(location, monitor);
  if (first_bytes(path, 6) == "\x93NUMPY") return read_numpy_scan(path, monitor);
  // These start with pixels or small numbers, which could pass for any signature.
  const std::string ending = ending_of(path);
  if (ending == ".up1") return read_edax_up(path, pixels_of<std::uint8_t>, monitor);
  if (ending == ".up2") return read_edax_up(path, pixels_of<std::uint16_t>, monitor);
  if (ending == ".dat") return read_nordif(path, monitor);
  if (ending == ".pat") return read_thermo_pat(path, monitor);
  if (is_image_file(path)) return read_one_image(path, monitor);
  if (ending == ".ebsp" || ending == ".uebsp" || has_ebsp_signature(path)) {
    return read_ebsp(path, monitor);
  }
  if (ending == ".ang" || ending == ".ctf") refuse_map_as_scan(path);
  throw InputError(fmt::format(
      "{}: this is not an HDF5 file, an image, or a .npy, .up1, .up2, .ebsp, .pat or NORDIF .dat "
      "file; check that it is complete, or export the patterns as one of those",
      path.string()));
}

}  // namespace

ScanFile open_scan(const ScanLocation& location, Monitor& monitor) {
  ScanFile scan = read_any_scan(location, monitor);
  const auto refuse = [&](std::string_view complaint) {
    throw InputError(fmt::format("{}: {}", location.file.string(), complaint));
  };
  if (!location.dataset.empty() && scan.format != "hdf5") {
    refuse("this is not an HDF5 file, so leave out scan.dataset");
  }
  if (!location.group.empty() && scan.group.empty()) {
    refuse("this holds a single scan, so leave out scan.group");
  }
  if (scan.patterns->count() > most_map_points) {
    refuse(fmt::format("it claims {} patterns, and the limit is {}; export it again",
                       with_commas(scan.patterns->count()), with_commas(most_map_points)));
  }
  if (std::ranges::find(scan.holes, true) == scan.holes.end()) scan.holes.clear();
  for (const std::string& caveat : scan.caveats) monitor.warn(caveat);
  return scan;
}

}  // namespace kikudex
