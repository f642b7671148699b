#include "jobs/init_job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <tuple>
#include "config/scan_metadata.hpp"
#include "config/scan_name_order.hpp"
#include "core/text.hpp"
#include "io/files.hpp"
#include "io/maps/map_file.hpp"
#include "io/namelists/namelist.hpp"
#include "io/output_file.hpp"
#include "jobs/init_text.hpp"
#include "run/fit/fit_text.hpp"

namespace kikudex {

namespace {

bool lacks_geometry(const ScanFile& scan) {
  return !scan.map_shape || !scan.step || !scan.pc || !scan.sample_tilt_deg || !scan.tilt_deg;
}

/// Takes the first map that has the scan's name, lies in its folder and fits it. Empty if none
/// does.
std::filesystem::path adopt_sibling_map(const std::filesystem::path& input, ScanFile& scan,
                                        Monitor& monitor) {
  const std::filesystem::path whole = std::filesystem::absolute(input);
  for (const std::filesystem::path& file : list_files(whole.parent_path())) {
    if (file == whole || file.stem() != whole.stem() || !is_map_file(file)) continue;
    try {
      add_metadata(file, input.string(), false, scan, monitor);
      return file;
    } catch (const InputError& error) {
      monitor.note(error.what());
    }
  }
  return {};
}

void describe_scan(ConfigText& text, const std::filesystem::path& input, ScanFile& scan,
                   Monitor& monitor) {
  text.section("[scan]");
  text.set("file", text.quoted_path(input),
           fmt::format("{}: {} patterns of {} pixels", scan.format,
                       with_commas(scan.patterns->count() - std::ranges::count(scan.holes, true)),
                       to_string(scan.patterns->shape())));
  for (const std::string& group : scan.groups) {
    if (scan.groups.size() == 1) break;
    if (group == scan.group) text.set("group", ConfigText::quoted(group));
    if (group != scan.group) text.offer("group", ConfigText::quoted(group));
  }
  if (lacks_geometry(scan)) {
    const std::filesystem::path map = adopt_sibling_map(input, scan, monitor);
    constexpr std::string_view job =
        "the vendor's map of this scan, which gives the missing grid and geometry";
    if (map.empty()) text.offer("metadata", "\"scan.ang\"", job);
    if (!map.empty()) text.set("metadata", text.quoted_path(map), job);
  }
  const Shape shape = scan.map_shape.value_or(Shape{1, scan.patterns->count()});
  if (needs_name_order(scan)) {
    text.demand("name_order", "\"?\"",
                R"("row_column" or "column_row": the two numbers in each image's name)");
  } else {
    text.offer("map_shape", fmt::format("[{}, {}]", shape.rows, shape.columns),
               scan.map_shape ? "rows, columns; as in the file"
                              : "rows, columns; unknown, so set it unless this is a line");
  }
  const Micrometres step = scan.step.value_or(Micrometres{1, 1});
  text.offer("step_um", fmt::format("[{:g}, {:g}]", step.y, step.x),
             scan.step ? "y, x; as in the file" : "y, x; unknown, so set it");
  text.offer("kv", fmt::format("{:g}", scan.kv.value_or(20)),
             scan.kv ? "as in the file" : "unknown, so it will be found from the patterns");
  text.offer("region",
             fmt::format("[0, 0, {}, {}]", std::min<size_t>(shape.rows, 20),
                         std::min<size_t>(shape.columns, 20)),
             "try a corner first: first row, first column, rows, columns");
  if (!scan.static_background && !scan.background_removed) {
    text.offer("background", "\"background.png\"",
               "the file has none, so one is made from the patterns");
  }
}

void describe_detector(ConfigText& text, const ScanFile& scan) {
  text.section("[detector]");
  if (scan.pc) {
    text.offer("pc", format_pc(*scan.pc),
               scan.point_pcs.empty() ? "as in the file, in Bruker's convention"
                                      : "the mean of the file's values, in Bruker's convention");
  } else {
    text.offer("pc", "[x, y, z]", "the pattern centre; default: found from the patterns");
    text.offer("pc_convention", "\"bruker\"", R"(or "edax", "oxford", "emsoft4", "emsoft5")");
  }
  for (const auto& [key, degrees, meaning] :
       {std::tuple{"sample_tilt", scan.sample_tilt_deg, "in degrees, most often 70"},
        {"tilt", scan.tilt_deg, "the detector's elevation, in degrees"}}) {
    if (degrees) text.offer(key, fmt::format("{:g}", *degrees), "as in the file");
    if (!degrees) text.demand(key, "?", meaning);
  }
  for (const auto& [key, degrees] :
       {std::pair{"azimuthal", scan.azimuthal_deg}, {"twist", scan.twist_deg}}) {
    if (degrees && *degrees != 0) text.offer(key, fmt::format("{:g}", *degrees), "as in the file");
  }
  text.offer("mask", "\"circle\"", "or an image; default: found from the patterns");
}

void write_scan_config(ConfigText& text, const std::filesystem::path& input, ScanFile& scan,
                       Monitor& monitor) {
  text.line("# Complete the lines marked NEEDED, and run 'kikudex check' on this file.");
  text.line(
      "# Remove the # before a line to use it. A value here replaces the one in the scan's file.");
  describe_scan(text, input, scan, monitor);
  describe_detector(text, scan);
  const std::filesystem::path named =
      std::filesystem::is_directory(input) ? std::filesystem::canonical(input) : input;
  const std::string stem = named.stem().string() + "-kikudex";
  text.section("[output]");
  text.set("file", ConfigText::quoted(stem + ".h5"));
  text.offer("exports", fmt::format("[{}, {}]", ConfigText::quoted(stem + ".ang"),
                                    ConfigText::quoted(stem + ".html")));
  text.section("# [[phase]]");
  text.demand("crystal", "\"nickel\"",
              "a built-in name or a CIF; repeat this line and [[phase]] for each phase");
  text.offer("master", "\"nickel.h5\"", "or instead a master pattern, EMsoft's .h5 or .sht");
}

}  // namespace

std::string init_config(const std::filesystem::path& input, const std::filesystem::path& output,
                        bool overwrite, Monitor& monitor) {
  std::optional<OutputFile> file;
  if (!output.empty()) file.emplace(output, overwrite, std::vector{input});
  ConfigText text(output);
  if (is_namelist_file(input)) {
    translate_namelist(text, input, overwrite, monitor);
  } else {
    ScanFile scan = open_scan({input}, monitor);
    if (file) check_output(output, overwrite, scan.linked_files);
    write_scan_config(text, input, scan, monitor);
  }
  if (file) {
    file->append(text.text());
    file->commit();
  }
  if (!text.demanded().empty()) {
    monitor.note(
        fmt::format("complete the lines marked NEEDED: {}", fmt::join(text.demanded(), ", ")));
  }
  return text.text();
}

}  // namespace kikudex
