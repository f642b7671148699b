#include "config/scan_config.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "io/hdf5/patterns.hpp"
#include "simulation/monte_carlo.hpp"

namespace kikudex {
namespace {

Shape read_shape(const Parameters& value, size_t least, size_t most) {
  const std::vector<size_t> sizes = value.whole_numbers({"rows", "columns"}, least, most);
  return {sizes[0], sizes[1]};
}

/// For a key that takes either a file name or a keyword.
bool names_file(Parameters& value) { return value.text().find_first_of("./") != std::string::npos; }

}  // namespace

std::vector<std::filesystem::path> ScanConfig::inputs() const {
  return {location.file, metadata, points, background_image};
}

ScanConfig read_scan_config(Parameters& table) {
  table.allow_only({"file", "group", "dataset", "map_shape", "step_um", "region", "flip", "kv",
                    "points", "metadata", "patterns", "background", "name_order", "thickness_nm"});
  ScanConfig scan;
  if (Parameters* file = table.find("file")) scan.location.file = file->path();
  scan.location.group = table.optional_text("group");
  scan.location.dataset = table.optional_text("dataset");
  if (!scan.location.group.empty() && !scan.location.dataset.empty()) {
    table.get("group").fail("and scan.dataset both say where the patterns are; keep one of them");
  }
  if (const Parameters* shape = table.find("map_shape")) {
    scan.map_shape = read_shape(*shape, 1, most_map_side);
  }
  if (Parameters* order = table.find("name_order")) {
    scan.name_order = order->choice<NameOrder>({"row_column", "column_row", "sequence"});
  }
  if (const Parameters* step = table.find("step_um")) {
    constexpr double least = 1e-6, most = 1e6;
    const std::vector<double> both = step->is_list() ? step->numbers({"y", "x"}, least, most)
                                                     : std::vector{step->number(least, most)};
    scan.step = Micrometres{both.front(), both.back()};
  }
  if (const Parameters* region = table.find("region")) {
    const std::vector<size_t> values =
        region->whole_numbers({"first row", "first column", "rows", "columns"}, 0, most_map_side);
    scan.region = Block{values[0], values[1], {values[2], values[3]}};
  }
  scan.flip = table.get("flip", "none").choice<Flip>({"none", "vertical", "horizontal", "both"});
  scan.kv = table.optional_number("kv", Illumination::least_kv, Illumination::most_kv);
  scan.thickness_nm = table
                          .optional_number("thickness_nm", Illumination::least_thickness_nm,
                                           Illumination::most_thickness_nm)
                          .value_or(0);
  if (Parameters* points = table.find("points")) scan.points = points->path();
  if (Parameters* metadata = table.find("metadata")) scan.metadata = metadata->path();
  scan.location.processed =
      table.get("patterns", "unprocessed").choice<bool>({"unprocessed", "processed"});
  if (Parameters* background = table.find("background")) {
    if (names_file(*background)) {
      scan.background = BackgroundKind::image;
      scan.background_image = background->path();
    } else if (std::ranges::count(background_names, lower_case(trim_blanks(background->text()))) >
               0) {
      scan.background = static_cast<BackgroundKind>(background->choice(background_names));
    } else {
      background->fail(
          R"(must be "mean", "shared", "smooth" or an image file, such as "background.png")");
    }
  }
  return scan;
}

DetectorConfig read_detector_config(Parameters& table, bool has_masters) {
  table.allow_only({"pc", "pc_convention", "pc_gradient", "pixel_size_um", "sample_tilt", "tilt",
                    "azimuthal", "twist", "mask", "shape", "fit_pc", "blur_deg"});
  DetectorConfig detector;
  Parameters& convention = table.get("pc_convention", "bruker");
  detector.pc_convention = static_cast<PcConvention>(convention.choice(pc_convention_names));
  if (const Parameters* pc = table.find("pc")) {
    const std::vector<double> values = pc->numbers({"x", "y", "z"}, -1e6, 1e6);
    detector.pc = {values[0], values[1], values[2]};
  } else if (detector.pc_convention != PcConvention::bruker) {
    convention.fail(
        "describes detector.pc, which is not given. A PC from the scan's file is converted "
        "automatically, so give detector.pc or leave this key out");
  }
  if (detector.pc_convention == PcConvention::emsoft4 ||
      detector.pc_convention == PcConvention::emsoft5) {
    table.require(
        "pixel_size_um",
        "EMsoft's PC conventions need the detector's pixel size, so give EMsoft's delta here");
  }
  detector.pixel_size_um = table.optional_number("pixel_size_um", 1e-3, 1e5).value_or(0);
  if (const Parameters* gradient = table.find("pc_gradient")) {
    if (!gradient->is_list() || gradient->children().size() != 2)
      gradient->fail("must be [[x, y, z] per map row, [x, y, z] per map column]");
    const auto per_step = [](const Parameters& value) {
      const std::vector<double> change = value.numbers({"x", "y", "z"}, -1, 1);
      return Vector3{change[0], change[1], change[2]};
    };
    detector.pc_gradient = {per_step(gradient->children().front()),
                            per_step(gradient->children().back())};
  }
  detector.sample_tilt_deg = table.optional_number("sample_tilt", -180, 180);
  detector.tilt_deg = table.optional_number("tilt", -180, 180);
  detector.azimuthal_deg = table.optional_number("azimuthal", -360, 360);
  detector.twist_deg = table.optional_number("twist", -360, 360);
  detector.fit_pc = table.get("fit_pc", has_masters).flag();
  if (detector.fit_pc && !has_masters)
    table.get("fit_pc").fail(
        "needs a master for every phase; with a stored dictionary, leave it out");
  detector.blur_deg = table.optional_number("blur_deg", 0, 2);
  if (Parameters& mask = table.get("mask", "auto"); names_file(mask)) {
    detector.mask = MaskKind::image;
    detector.mask_image = mask.path();
  } else {
    detector.mask = mask.choice<MaskKind>({"auto", "none", "circle"});
  }
  if (const Parameters* shape = table.find("shape")) {
    detector.shape = read_shape(*shape, 2, most_pattern_side);
  }
  return detector;
}

}  // namespace kikudex
