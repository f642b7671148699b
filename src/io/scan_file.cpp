#include "io/scan_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/hdf5_patterns.hpp"
#include "io/scans/kikuchipy_scan.hpp"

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

}  // namespace

ScanFile open_scan(const ScanLocation& location, Monitor& monitor) {
  const hdf5::File file = hdf5::File::open(location.file);
  if (location.dataset.empty()) {
    if (is_kikuchipy(file)) return read_kikuchipy(file, location.group, monitor);
    file.fail("this is not a kikuchipy scan; set scan.dataset to the dataset of patterns, " +
              likely_datasets(file));
  }
  if (!file.has_dataset(location.dataset)) {
    file.fail(fmt::format("there is no dataset \"{}\"; set scan.dataset to the one of patterns, {}",
                          location.dataset, likely_datasets(file)));
  }
  hdf5::Dataset dataset = file.dataset(location.dataset, 2);
  ScanFile scan;
  if (const hdf5::Extents& extents = dataset.extents(); extents.size() == 4) {
    scan.map_shape = Shape{extents[0], extents[1]};
  }
  scan.linked_files = dataset.source_files();
  scan.patterns = dataset_patterns(std::move(dataset));
  return scan;
}

}  // namespace kikudex
