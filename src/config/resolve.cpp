#include "config/resolve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <cmath>
#include "config/contradictions.hpp"
#include "config/stage_files.hpp"
#include "core/text.hpp"
#include "io/images/image_file.hpp"
#include "io/scans/placement.hpp"
#include "kernels/devices.hpp"
#include "simulation/master_simulation.hpp"

namespace kikudex {
namespace {

/// The name that messages use for the scan.
std::string scan_label(const Config& config) {
  const std::filesystem::path& file = config.scan.location.file;
  return file.empty() ? "the config" : file.string();
}

Shape map_shape(Config& config, const ScanFile& scan, bool limited, Monitor& monitor) {
  Parameters& table = config.tree.get("scan");
  if (!limited && !scan.map_shape) table.require("map_shape", "give the map's [rows, columns]");
  if (config.scan.map_shape) return *config.scan.map_shape;
  const Shape shape = scan.map_shape ? *scan.map_shape : Shape{1, scan.patterns->count()};
  if (!scan.map_shape) {
    monitor.note(
        fmt::format("{} gives no map shape, so its patterns are taken as one line; set "
                    "scan.map_shape for a map",
                    scan_label(config)));
  }
  table.set("map_shape", Parameters::list_of({static_cast<std::int64_t>(shape.rows),
                                              static_cast<std::int64_t>(shape.columns)}));
  return shape;
}

Micrometres map_step(Config& config, const ScanFile& scan, Monitor& monitor) {
  const double row_spacing = scan.lattice == Lattice::square ? 1 : std::sqrt(0.75);
  if (const std::optional<Micrometres> given = config.scan.step) {
    if (config.tree.get("scan").get("step_um").is_list()) return *given;
    return {row_spacing * given->x, given->x};
  }
  if (!scan.step) {
    monitor.warn(fmt::format("{} gives no step size, so it is taken as 1 um; set scan.step_um",
                             scan_label(config)));
  }
  const Micrometres step = scan.step.value_or(Micrometres{row_spacing, 1});
  config.tree.get("scan").set("step_um", Parameters::list_of({step.y, step.x}));
  return step;
}

Matrix<std::uint8_t> marks_of(const Matrix<float>& image) {
  Matrix<std::uint8_t> marks(image.shape());
  std::ranges::transform(image.values(), marks.values().begin(),
                         [](float value) { return value > 0 || value < 0; });
  return marks;
}

/// Marks the pixels of an image that are not zero. `what` names the thing whose shape it must have.
Matrix<std::uint8_t> read_marks(const std::filesystem::path& path, Shape shape,
                                std::string_view key, std::string_view what) {
  Matrix<std::uint8_t> marks = marks_of(read_image(path));
  if (marks.shape() != shape) {
    throw InputError(fmt::format(
        "{}: it has {} pixels, but {} must have the shape of {}, {}; draw it at that size",
        path.string(), to_string(marks.shape()), key, what, to_string(shape)));
  }
  if (std::ranges::max(marks.values()) == 0) {
    throw InputError(
        fmt::format("{}: it is all black, so {} leaves nothing to use; make the parts that you "
                    "want to use white",
                    path.string(), key));
  }
  return marks;
}

Matrix<std::uint8_t> held_marks(const Matrix<float>& image, Shape shape, std::string_view name,
                                std::string_view what) {
  if (image.shape() != shape) {
    throw InputError(fmt::format("{} is {}; give it the shape of {}, {}", name,
                                 to_string(image.shape()), what, to_string(shape)));
  }
  if (std::ranges::max(image.values()) == 0)
    throw InputError(fmt::format(
        "{} leaves out everything; set it to True only for the parts that you want to exclude",
        name));
  return marks_of(image);
}

bool is_nlpar(Parameters& stage) {
  return lower_case(trim_blanks(stage.optional_text("stage"))) == "nlpar";
}

void add_missing_points(Grid& grid, const ScanFile& scan, const std::string& name,
                        Monitor& monitor) {
  const size_t count = scan.patterns->count();
  for (size_t point = 0; point < scan.holes.size(); ++point) {
    if (scan.holes[point]) grid.add_holes(point, 1);
  }
  if (!scan.holes.empty()) {
    monitor.note(fmt::format("{} has no pattern for {} of the map's points", name,
                             with_commas(std::ranges::count(scan.holes, true))));
  }
  if (count < grid.size()) {
    monitor.warn(fmt::format("{} holds {} patterns for a map of {}; the last {} points have none",
                             name, with_commas(count), to_string(grid.shape()),
                             with_commas(grid.size() - count)));
    grid.add_holes(count, grid.size() - count);
  }
}

Shape pattern_shape(Config& config, const ScanFile& scan) {
  Parameters& table = config.tree.get("detector");
  if (!scan.patterns) {
    table.require("shape", "without a scan.file, give the patterns' [rows, columns] here");
    return config.detector.shape.value_or(Shape{});
  }
  const Shape shape = scan.patterns->shape();
  if (config.detector.shape && *config.detector.shape != shape) {
    table.get("shape").fail(
        fmt::format("is {}, but the patterns in {} are {}; leave it out, and add a 'bin' stage for "
                    "smaller ones",
                    to_string(*config.detector.shape), scan_label(config), to_string(shape)));
  }
  return shape;
}

/// Unless it is `limited` by the scan's patterns, the map has no holes and may have any size.
Grid make_grid(Config& config, const ScanFile& scan, bool limited, Monitor& monitor) {
  const Shape shape = map_shape(config, scan, limited, monitor);
  const Parameters& given = config.tree.get("scan").get("map_shape");
  const std::string described = fmt::format("is {}{}", to_string(shape),
                                            config.scan.map_shape ? "" : " by the file's header");
  if (shape.size() > most_map_points) {
    given.fail(
        fmt::format("{}, which is over the limit of {} points; set it to the map's true size",
                    described, with_commas(most_map_points)));
  }
  const size_t count = limited ? scan.patterns->count() : shape.size();
  if (count > shape.size()) {
    given.fail(fmt::format(
        "{}, but {} holds {} patterns; set it to the whole map, and use scan.region for a part",
        described, scan_label(config), with_commas(count)));
  }
  if (!config.scan.map_shape && shape.size() > 1000 * count + 10'000'000) {
    given.fail(fmt::format("{}, but {} holds only {} patterns; set it to the map's true size",
                           described, scan_label(config), with_commas(count)));
  }
  const Lattice lattice = limited ? lattice_for_count(scan.lattice, shape, count) : scan.lattice;
  Grid grid(lattice, shape, map_step(config, scan, monitor));
  if (limited) add_missing_points(grid, scan, scan_label(config), monitor);
  return grid;
}

Block chosen_region(Config& config, const Grid& grid) {
  if (!config.scan.region) return grid.whole();
  const Block region = *config.scan.region;
  if (region.shape.size() == 0 || region.first_row + region.shape.rows > grid.shape().rows ||
      region.first_column + region.shape.columns > grid.shape().columns ||
      grid.count_in(region) == 0) {
    config.fail(
        "scan.region",
        fmt::format(
            "is empty or extends beyond the map of {}; give [first row, first column, rows, "
            "columns], counting from 0",
            to_string(grid.shape())));
  }
  return region;
}

std::vector<bool> chosen_points(Config& config, const Grid& grid) {
  const HeldMarks& held = config.scan.held_points;
  if (config.scan.points.empty() && !held) return {};
  const Matrix<std::uint8_t> marks =
      held ? held_marks(*held, grid.shape(), "navigation_mask", "the whole map")
           : read_marks(config.scan.points, grid.shape(), "scan.points", "the whole map");
  std::vector<bool> chosen(grid.size());
  for (size_t point = 0; point < chosen.size(); ++point) {
    chosen[point] = marks(grid.row_of(point), grid.column_of(point)) != 0;
  }
  return chosen;
}

std::optional<PatternCentre> known_pc(Config& config, const ScanFile& scan) {
  const DetectorConfig& given = config.detector;
  if (!given.pc) return scan.pc;
  const PatternCentre pc =
      to_bruker(*given.pc, given.pc_convention, pattern_shape(config, scan), given.pixel_size_um);
  if (!is_plausible(pc)) {
    config.fail(
        "detector.pc",
        fmt::format("converts to ({:.3g}, {:.3g}, {:.3g}) in Bruker's convention, which is not "
                    "plausible for any detector; check its values and detector.pc_convention",
                    pc.x, pc.y, pc.z));
  }
  return pc;
}

/// Adds the values that it takes from the file to the tree.
DetectorAngles require_geometry(Config& config, const ScanFile& scan, bool needs_pc) {
  Parameters& table = config.tree.get("detector");
  const std::string lacking =
      scan.patterns ? fmt::format("{} has none, or only a placeholder, and ", scan_label(config))
                    : "";
  const auto demand = [&](std::string_view key, std::string_view example) -> Parameters& {
    return table.require(
        key,
        fmt::format("{}a wrong guess would rotate all orientations without any warning; give it "
                    "under [detector], as in {} = {}{}",
                    lacking, key, example,
                    scan.patterns && key == "pc"
                        ? ", or let kikudex find it: see detector.fit_pc and `kikudex calibrate`"
                        : ""));
  };
  const auto angle = [&](std::string_view key, std::optional<double> given,
                         std::optional<double> in_file, std::string_view example) {
    if (!given && in_file) table.set(key, Parameters(*in_file));
    return demand(key, example).number(-360, 360);
  };

  // A pattern centre that varies is not written to the tree, since a value there would replace the
  // variation.
  if (scan.point_pcs.empty()) {
    if (!config.detector.pc && scan.pc) {
      table.set("pc", Parameters::list_of({scan.pc->x, scan.pc->y, scan.pc->z}));
    }
    if (needs_pc) demand("pc", "[0.5, 0.25, 0.6]");
  }
  const DetectorConfig& given = config.detector;
  return {angle("sample_tilt", given.sample_tilt_deg, scan.sample_tilt_deg, "70"),
          angle("tilt", given.tilt_deg, scan.tilt_deg, "0"),
          angle("azimuthal", given.azimuthal_deg, scan.azimuthal_deg.value_or(0), "0"),
          angle("twist", given.twist_deg, scan.twist_deg.value_or(0), "0")};
}

Mask make_mask(const Config& config, Shape shape) {
  if (const HeldMarks& held = config.detector.held_mask)
    return Mask(held_marks(*held, shape, "signal_mask", "the full-size patterns"));
  if (config.detector.mask == MaskKind::image) {
    return Mask(
        read_marks(config.detector.mask_image, shape, "detector.mask", "the full-size patterns"));
  }
  return config.detector.mask == MaskKind::circle ? Mask::circle(shape) : Mask::whole(shape);
}

void resolve_stages(ResolvedConfig& resolved, const ScanFile& scan) {
  Parameters& tree = resolved.config.tree;
  resolved.has_default_stages = tree.find("preprocess") == nullptr;
  if (resolved.has_default_stages)
    tree.set("preprocess",
             default_preprocessing(scan.static_background && !scan.background_removed));
  // A stage's defaults can depend on the size of what it gets, so the stages are made once here.
  // Without a scan only simulated patterns pass through, and no background is taken from those.
  const Shape shape = resolved.geometry.detector.shape;
  resolved.stage_files =
      make_pipeline(tree.get("preprocess"),
                    {*make_cpu_backend(), shape,
                     scan.patterns ? scan.static_background : Matrix<float>(shape)})
          .files();
  std::list<Parameters>& listed = tree.get("preprocess").tables();
  const auto nlpar = std::ranges::find_if(listed, is_nlpar);
  if (nlpar == listed.end()) return;
  nlpar->allow_only({"stage", "radius", "decay"});
  resolved.averaging = {static_cast<size_t>(std::distance(listed.begin(), nlpar)),
                        nlpar->get("radius", std::int64_t{3}).whole_number(1, 10),
                        nlpar->optional_number("decay", 0.01, 100),
                        resolved.config.search.mode == SearchMode::exhaustive};
}

void resolve_kv(Config& config, const ScanFile& scan, bool can_be_found, Monitor& monitor) {
  if (!scan.kv && can_be_found) return;
  if (!scan.kv)
    monitor.warn("the beam's voltage is not known, so masters are simulated at 20 kV; set scan.kv");
  const double kv = config.scan.kv.emplace(scan.kv.value_or(Illumination().kv));
  config.tree.get("scan").get("kv", kv);
  if (kv < Illumination::least_kv || kv > Illumination::most_kv) {
    config.fail("scan.kv",
                fmt::format("is {:g} in the scan's file, but masters are simulated from 5 "
                            "to 40 kV; set it, or give a master",
                            kv));
  }
}

PcVariation pc_variation(const Config& config, const ScanFile& scan) {
  PcVariation variation;
  if (config.detector.pc_gradient) variation.gradient = *config.detector.pc_gradient;
  if (scan.point_pcs.empty()) return variation;
  auto deviations = std::make_shared<std::vector<std::array<float, 3>>>();
  for (const PatternCentre& pc : scan.point_pcs) {
    const auto [x, y, z] = is_plausible(pc) ? pc - scan.pc.value_or(pc) : Vector3{};
    deviations->push_back({static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)});
  }
  variation.deviations = std::move(deviations);
  return variation;
}

void check_pc_gradient(const ResolvedConfig& resolved) {
  const auto& [grid, geometry] = std::tie(resolved.grid, resolved.geometry);
  const size_t last_row = grid.shape().rows - 1, last_column = grid.shape().columns - 1;
  for (const size_t corner : {size_t{0}, last_column, grid.point(last_row, 0), grid.size() - 1}) {
    const Vector3 change = geometry.pc_at(grid, corner) - geometry.detector.pc;
    if (dot(change, change) > 1 ||
        (resolved.has_pc && !is_plausible(geometry.detector.pc + change))) {
      resolved.config.fail("detector.pc_gradient",
                           "moves the pattern centre off the detector at the map's corners; give "
                           "the change per row and per column, not across the whole map");
    }
  }
}

}  // namespace

ResolvedConfig resolve(const Config& given, const ScanFile& scan, Purpose purpose,
                       Monitor& monitor) {
  ResolvedConfig resolved{given, purpose};
  Config& config = resolved.config;
  Parameters& table = config.tree.get("scan");
  const bool reads_patterns = purpose == Purpose::index || purpose == Purpose::calibrate;
  if (reads_patterns && !scan.patterns)
    table.require("file", "name the scan under [scan], as in file = \"scan.h5\"");
  if (!scan.group.empty()) table.get("group", scan.group);
  if (!scan.name_order.empty()) table.get("name_order", scan.name_order);
  Detector& detector = resolved.geometry.detector;
  detector.shape = pattern_shape(config, scan);
  if (purpose != Purpose::dictionary)
    resolved.grid = make_grid(config, scan, reads_patterns, monitor);
  if (reads_patterns) {
    resolved.region = chosen_region(config, resolved.grid);
    resolved.chosen = chosen_points(config, resolved.grid);
    for (size_t point = 0; point < resolved.chosen.size(); ++point) {
      if (!resolved.chosen[point]) resolved.grid.add_holes(point, 1);
    }
    resolved.mask = make_mask(config, detector.shape);
  }
  if (purpose != Purpose::simulate) resolve_stages(resolved, scan);
  if (reads_patterns) warn_of_contradictions(given, scan, monitor);
  const bool fits_pc =
      purpose == Purpose::calibrate || (purpose == Purpose::index && config.detector.fit_pc);
  if (std::ranges::any_of(config.phases, &PhaseConfig::has_master))
    detector.angles = require_geometry(config, scan, !fits_pc);
  const std::optional<PatternCentre> pc = known_pc(config, scan);
  resolved.has_pc = pc.has_value();
  detector.pc = pc.value_or(PatternCentre{});
  resolved.geometry.variation = pc_variation(config, scan);
  resolved.geometry.blur_radians = to_radians(config.detector.blur_deg.value_or(0));
  if (reads_patterns && config.detector.pc_gradient) check_pc_gradient(resolved);
  if (!config.scan.kv && config.has_crystals())
    resolve_kv(config, scan, reads_patterns && config.all_have_masters(), monitor);
  if (config.has_crystals() && config.scan.thickness_nm == 0 && detector.is_behind_sample()) {
    monitor.warn(
        "the tilts put the detector behind the sample, but masters are simulated for backscatter; "
        "for transmission (TKD), set scan.thickness_nm");
  }
  return resolved;
}

Pipeline make_pipeline(Parameters& stages, StageContext context) {
  std::list<Parameters>& listed = stages.tables();
  const auto nlpar = std::ranges::find_if(listed, is_nlpar);
  std::list<Parameters> aside;
  const auto after = nlpar == listed.end() ? nlpar : std::next(nlpar);
  aside.splice(aside.end(), listed, nlpar, after);
  context.files = stage_files();
  Pipeline pipeline{stages, std::move(context)};
  listed.splice(after, aside);
  return pipeline;
}

}  // namespace kikudex
