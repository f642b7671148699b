#include "io/scans/h5ebsd.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "io/hdf5/patterns.hpp"
#include "io/scans/placement.hpp"

namespace kikudex {
namespace {

ScanFile choose_scan(const hdf5::File& file, std::string_view wanted, Monitor& monitor) {
  ScanFile scan;
  std::vector<std::string>& scans = scan.groups = file.members();
  if (wanted.starts_with('/')) wanted.remove_prefix(1);
  const auto is_scan = [&](const std::string& name) { return file.has(name + "/EBSD/Header"); };
  for (const std::string& name : scans) {
    if (!wanted.empty() && name != wanted) continue;
    try {
      if (!is_scan(name)) file.require_links(name + "/EBSD/Header");
    } catch (const InputError& broken) {
      // If the file has another complete scan, the broken link need not be a scan at all.
      if (name == wanted || std::ranges::none_of(scans, is_scan)) throw;
      monitor.warn(broken.what());
    }
  }
  std::erase_if(scans, std::not_fn(is_scan));
  if (scans.empty()) {
    file.fail("it holds no scan of patterns (a group with EBSD/Header); export it again");
  }
  // "Scan 2" before "Scan 10".
  std::ranges::sort(scans, {},
                    [](const std::string& name) { return std::pair(name.size(), name); });
  scan.group = wanted.empty() ? scans.front() : wanted;
  if (wanted.empty() && scans.size() > 1) {
    monitor.note(fmt::format("{} holds {} scans; taking \"{}\" (scan.group chooses)", file.label(),
                             scans.size(), scan.group));
  }
  if (std::ranges::find(scans, scan.group) == scans.end()) {
    file.fail(fmt::format("there is no scan \"{}\"; set scan.group to \"{}\"", wanted,
                          fmt::join(scans, "\" or \"")));
  }
  return scan;
}

}  // namespace

H5Ebsd::H5Ebsd(const hdf5::File& file, std::string_view wanted, Monitor& monitor)
    : scan(choose_scan(file, wanted, monitor)),
      group(file.group(scan.group)),
      ebsd(group.group("EBSD")),
      header(ebsd.group("Header")),
      monitor_(monitor) {}

void H5Ebsd::open_patterns(const std::string& name, const std::string& height,
                           const std::string& width, std::string_view fix) {
  const std::string path = "Data/" + name;
  if (!ebsd.has_dataset(path) || ebsd.dataset(path).size() == 0) {
    throw NoPatterns(
        fmt::format("{}: it holds no patterns ({} is missing or empty); {}{}", ebsd.label(), path,
                    fix, scan.groups.size() > 1 ? ", or choose another scan with scan.group" : ""));
  }
  const std::optional<Shape> stated = header_shape(header.number(height), header.number(width));
  scan.linked_files = ebsd.dataset(path).source_files();
  scan.patterns = dataset_patterns(ebsd.dataset(path, 2), stated);
  const Shape shape = scan.patterns->shape();
  if (stated && *stated != shape && *stated == Shape{shape.columns, shape.rows}) {
    monitor_.warn(
        fmt::format("{} has patterns of {} pixels, but its header says {}. The patterns' own shape "
                    "is taken; if "
                    "they look scrambled, save the scan again with a newer program",
                    ebsd.label(), to_string(shape), to_string(*stated)));
  }
}

void H5Ebsd::read_grid(const std::string& rows, const std::string& columns,
                       const std::string& step_y, const std::string& step_x) {
  scan.map_shape = header_shape(header.number(rows), header.number(columns));
  scan.step = usable_step(header.number(step_y), header.number(step_x), scan.map_shape);
}

void H5Ebsd::read_background(const std::string& name) {
  if (!header.has_dataset(name)) return;
  const hdf5::Dataset dataset = header.dataset(name);
  if (dataset.size() <= 1) return;  // kikuchipy's -1 stands for none.
  const Shape shape = scan.patterns->shape();
  hdf5::Extents extents = dataset.extents();
  std::erase(extents, 1);
  Matrix<float> image;
  if (extents == hdf5::Extents{shape.rows, shape.columns} ||
      extents == hdf5::Extents{shape.size()}) {
    image = Matrix<float>(shape);
    dataset.read(hdf5::Extents(dataset.extents().size()), dataset.extents(), image.values().data());
  }
  set_background(scan, std::move(image), dataset.label(), monitor_);
}

void H5Ebsd::take_geometry(const VendorHeader& stated) {
  static_cast<StatedSetUp&>(scan) = stated.set_up;
  set_pattern_centres(scan, stated.pcs, stated.pc_convention);
}

void H5Ebsd::place_by(const std::string& y, const std::string& x) {
  constexpr double edax_nowhere = -1111111;
  const std::vector<double> ys = stored_values(ebsd, y), xs = stored_values(ebsd, x);
  if (ys.empty() || ys.size() != xs.size()) return;
  std::vector<Micrometres> positions(ys.size());
  for (size_t i = 0; i < ys.size(); ++i) {
    positions[i] = {ys[i] == edax_nowhere ? NAN : ys[i], xs[i] == edax_nowhere ? NAN : xs[i]};
  }
  // An axis that runs from zero into the negative numbers is counted the other way, not mirrored.
  for (const auto axis : {&Micrometres::y, &Micrometres::x}) {
    if (std::ranges::any_of(
            positions, [](double value) { return value > 0; }, axis) ||
        positions.front().*axis != 0) {
      continue;
    }
    for (Micrometres& position : positions) position.*axis *= -1;
  }
  if (!place_at_positions(scan, positions)) {
    monitor_.warn(
        fmt::format("{}: {} and {} do not form a grid, so the patterns are taken row by row",
                    ebsd.label(), x, y));
  }
}

}  // namespace kikudex
