#include "jobs/init_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include "core/text.hpp"
#include "io/hdf5/patterns.hpp"
#include "io/images/png_writer.hpp"
#include "io/namelists/settings.hpp"
#include "io/output_file.hpp"
#include "io/scans/scan_file.hpp"
#include "io/text_lines.hpp"

namespace kikudex {

namespace {

class NamelistTranslation {
 public:
  NamelistTranslation(ConfigText& text, const std::filesystem::path& path, bool overwrite,
                      Monitor& monitor)
      : text_(text),
        path_(path),
        overwrite_(overwrite),
        monitor_(monitor),
        settings_(path),
        stored_(settings_.choice("indexingmode", {"dynamic", "static"}) == "static"),
        binning_(settings_.count("binning", 1)) {}

  void write() {
    text_.line(fmt::format("# Repeats EMsoft's run of {}.",
                           ConfigText::quoted(path_.filename().string())));
    write_scan();
    write_detector();
    write_phase();
    write_stages();
    write_search();
    write_output();
    write_remainder();
    if (mask_) mask_->commit();
  }

 private:
  /// EMsoft's paths start at its data folder, which most often lies above the namelist.
  std::filesystem::path located(const std::string& key) {
    std::string written = settings_.word(key);
    std::ranges::replace(written, '\\', '/');
    if (written.empty()) return {};
    const std::filesystem::path start = std::filesystem::absolute(path_).parent_path();
    std::error_code unknown;
    for (std::filesystem::path folder = start;; folder = folder.parent_path()) {
      if (std::filesystem::exists(folder / written, unknown)) return folder / written;
      if (!folder.has_relative_path()) break;
    }
    return start / written;
  }

  void write_path(std::string_view ours, const std::string& theirs) {
    const std::filesystem::path path = located(theirs);
    if (path.empty()) return text_.demand(ours, "\"?\"", "the namelist has no " + theirs);
    if (std::error_code unknown; std::filesystem::exists(path, unknown)) {
      return text_.set(ours, text_.quoted_path(path));
    }
    text_.set(ours, ConfigText::quoted(settings_.word(theirs)),
              "NEEDED: this was not found; correct it");
    monitor_.warn(fmt::format("{}: its {} was not found; correct '{}' in the config",
                              path_.string(), theirs, ours));
  }

  /// Whether our reader for the vendor's layout can open this group. That reader is preferred,
  /// since it also knows the order of the points.
  bool is_vendors_group(const std::vector<std::string>& names) {
    if (names.size() != 4 || names[1] != "EBSD" || names[2] != "Data") return false;
    const std::filesystem::path file = located("exptfile");
    try {
      Monitor silent;
      if (std::error_code unknown; std::filesystem::exists(file, unknown))
        open_scan({file, names[0]}, silent);
      return true;
    } catch (const InputError&) {
      return false;
    }
  }

  void write_scan() {
    text_.section("[scan]");
    write_path("file", "exptfile");
    const std::string type = lower_case(settings_.word("inputtype", "Binary"));
    if (type == "binary")
      lacks("inputtype",
            "EMsoft's raw binary format is not supported; give the microscope's file instead");
    const std::vector<std::string> names = settings_.words("hdfstrings");
    if (type.ends_with("hdf") && is_vendors_group(names)) {
      text_.set("group", ConfigText::quoted(names[0]));
      if (names[3] == "Processed Patterns") text_.set("patterns", "\"processed\"");
    } else if (type.ends_with("hdf") && !names.empty()) {
      text_.set("dataset", ConfigText::quoted(fmt::format("/{}", fmt::join(names, "/"))));
    }
    text_.set("map_shape", fmt::format("[{}, {}]", settings_.count("ipf_ht", 100),
                                       settings_.count("ipf_wd", 100)));
    text_.set("step_um", fmt::format("[{:.10g}, {:.10g}]", settings_.number("stepy", 1),
                                     settings_.number("stepx", 1)));
    std::vector<std::string> roi = settings_.words("roi");
    if (std::ranges::all_of(roi,
                            [](const std::string& value) { return parse_decimal(value) == 0.0; }))
      return;
    if (roi.size() != 4) settings_.fail("roi", "takes four numbers: x0 y0 width height");
    const auto at = [&](size_t i) {
      return settings_.as_count("roi", parse_decimal(roi[i]).value_or(0));
    };
    text_.set("region", fmt::format("[{}, {}, {}, {}]", at(1) - 1, at(0) - 1, at(3), at(2)));
  }

  void write_detector() {
    text_.section("[detector]");
    const Shape shape{settings_.count("exptnumsy", settings_.count("numsy", 480)),
                      settings_.count("exptnumsx", settings_.count("numsx", 640))};
    // Since version 5.0.3, xpc and ypc refer to the binned pattern. Its middle differs from the
    // full pattern's by half of the pixels that binning drops.
    const bool is_old = settings_.words("exptnumsx").empty();
    const size_t binning = is_old ? 1 : binning_;
    const auto factor = static_cast<double>(binning);
    const auto full_size = [&](const std::string& key, size_t pixels) {
      return factor * settings_.number(key, 0) + static_cast<double>(pixels % binning) / 2;
    };
    if (is_old) {
      monitor_.warn(
          fmt::format("{} has no exptnumsx, so it seems older than EMsoft 5.0.3, and its PC is "
                      "assumed to refer to the unbinned pattern. If it is from version 4, set "
                      "pc_convention = \"emsoft4\"; then run "
                      "`kikudex check`",
                      path_.string()));
    }
    text_.set("pc",
              fmt::format("[{:.10g}, {:.10g}, {:.10g}]", full_size("xpc", shape.columns),
                          full_size("ypc", shape.rows), settings_.number("l", 20000)),
              "xpc, ypc and L, before binning");
    text_.set("pc_convention", "\"emsoft5\"", "\"emsoft4\" for a namelist from version 4");
    text_.set("pixel_size_um", fmt::format("{:.10g}", settings_.number("delta", 25) / factor));
    text_.set("fit_pc", "false",
              stored_ ? "" : "true corrects the PC where the patterns show that it is off");
    write_sample_tilt();
    text_.set("tilt", fmt::format("{:.10g}", settings_.number("thetac", 0)));
    text_.set("azimuthal", "0");
    text_.set("twist", "0");
    if (settings_.number("omega", 0) != 0) lacks("omega", "");
    write_mask(shape);
  }

  void write_sample_tilt() {
    const std::filesystem::path master = located("masterfile");
    std::optional<double> tilt;
    if (std::error_code unknown;
        std::filesystem::is_regular_file(master, unknown) && hdf5::has_signature(master)) {
      tilt = hdf5::File::open(master).number("NMLparameters/MCCLNameList/sig");
    }
    if (tilt) return text_.set("sample_tilt", fmt::format("{:g}", *tilt), "the master's sig");
    if (!stored_)
      text_.demand("sample_tilt", "70", "the master's sig, unless the scan file has it");
  }

  void write_mask(Shape shape) {
    const double radius = settings_.number("maskradius", 240) *
                          static_cast<double>(settings_.is_emsoft_oo() ? binning_ : 1);
    const double half_height = static_cast<double>(shape.rows) / 2,
                 half_width = static_cast<double>(shape.columns) / 2;
    if (!settings_.is_on("maskpattern") || radius >= std::hypot(half_height, half_width)) return;
    const bool inscribed = std::abs(radius - std::min(half_height, half_width)) <= 0.5;
    if (inscribed || text_.file().empty() ||
        std::max(shape.rows, shape.columns) > most_pattern_side) {
      if (!inscribed) lacks("maskradius", "this radius needs a mask image, which 'init -o' writes");
      return text_.set("mask", "\"circle\"");
    }
    Matrix<Colour> image(shape, {0, 0, 0, 255});
    for (size_t r = 0; r < shape.rows; ++r) {
      for (size_t c = 0; c < shape.columns; ++c) {
        const double distance = std::hypot(static_cast<double>(r) + 0.5 - half_height,
                                           static_cast<double>(c) + 0.5 - half_width);
        if (distance <= radius) image(r, c) = {255, 255, 255, 255};
      }
    }
    const std::filesystem::path path =
        text_.file().parent_path() / (text_.file().stem().string() + "-mask.png");
    mask_.emplace(path, overwrite_, std::vector{path_}).append(encode_png(image));
    text_.set("mask", text_.quoted_path(path),
              fmt::format("a circle of radius {:g} pixels", radius));
  }

  void write_phase() {
    text_.section("[[phase]]");
    write_path(stored_ ? "dictionary" : "master", stored_ ? "dictfile" : "masterfile");
    const std::string energies = fmt::format("[{:g}, {:g}]", settings_.number("energymin", 10),
                                             settings_.number("energymax", 20));
    const bool listed = !settings_.word("eulerfile").empty();
    const std::string scaling = lower_case(settings_.word("scalingmode"));
    if (stored_) return;
    text_.set("energy_kev", energies);
    if (listed) write_path("orientations", "eulerfile");
    if (scaling == "gam" && settings_.number("gammavalue", 1) != 1) {
      lacks("gammavalue", "the equalize stage removes most of its effect");
    }
  }

  void write_stage(std::string_view name, std::string_view key, double value) {
    text_.section("[[preprocess]]");
    text_.set("stage", ConfigText::quoted(name));
    text_.set(key, fmt::format("{:.10g}", value));
  }

  void write_stages() {
    if (binning_ > 1) write_stage("bin", "factor", static_cast<double>(binning_));
    if (settings_.is_on("donlpar")) {
      write_stage("nlpar", "radius", static_cast<double>(settings_.count("sw", 3)));
      lacks("lambda", "the decay is chosen from the data");
    }
    write_stage("high_pass", "sharpness", settings_.number("hipassw", 0.05));
    text_.set("masked", "false", "EMsoft filters the whole pattern");
    write_stage("equalize", "regions", static_cast<double>(settings_.count("nregions", 10)));
  }

  void write_search() {
    text_.section("[search]");
    text_.set("mode", "\"exhaustive\"", stored_ ? "" : "\"auto\" is far quicker");
    text_.set("metric", ConfigText::quoted(settings_.choice("similaritymetric", {"ndp", "ncc"})));
    text_.set("keep", std::to_string(settings_.count("nnk", 50)));
    const size_t steps = settings_.count("ncubochoric", 50);
    if (!stored_) text_.set("cubochoric_steps", std::to_string(steps));
    text_.section("[refine]");
    text_.set("mode", "\"none\"",
              stored_ ? "the best match" : "the best match; \"orientation\" refines it");
  }

  /// Beside the config, and never the name of EMsoft's own file.
  std::string output_name(const std::string& key, std::string_view ending) {
    const std::filesystem::path theirs = located(key);
    return ConfigText::quoted(
        fmt::format("{}-kikudex{}", (theirs.empty() ? path_ : theirs).stem().string(), ending));
  }

  void write_output() {
    text_.section("[output]");
    text_.set("file", output_name("datafile", ".h5"));
    std::vector<std::string> exports;
    for (const std::string kind : {"ang", "ctf"}) {
      if (!settings_.word(kind + "file").empty())
        exports.push_back(output_name(kind + "file", "." + kind));
    }
    if (!exports.empty()) text_.set("exports", fmt::format("[{}]", fmt::join(exports, ", ")));
  }

  void write_remainder() {
    constexpr std::string_view without_effect =
        " beamcurrent dwelltime numdictsingle numexptsingle nthreads platid devid multidevid "
        "usenumd tmpfile keeptmpfile usetmpfile notify nnav energyaverage spatialaverage nlines "
        "section ipfprefix npix conesemiangle workingdistance rin rout gammavalue dictfile sw "
        "lambda ";
    for (const std::string& key : settings_.unasked_keys()) {
      if (without_effect.find(" " + key + " ") == std::string_view::npos) lacks(key, "");
    }
    if (lacking_.empty()) return;
    text_.section("# These have no counterpart here:");
    std::vector<std::string> keys;
    for (const auto& [key, remark] : lacking_) {
      const std::string entry =
          ConfigText::quoted(fmt::format("{} = {}", key, fmt::join(settings_.words(key), " ")));
      text_.line(fmt::format("#   {}{}{}", entry.substr(1, entry.size() - 2),
                             remark.empty() ? "" : ": ", remark));
      keys.push_back(key);
    }
    monitor_.note(
        fmt::format("{}: there is no counterpart of {}", path_.string(), fmt::join(keys, ", ")));
  }

  void lacks(const std::string& key, const std::string& remark) { lacking_[key] = remark; }

  ConfigText& text_;
  const std::filesystem::path& path_;
  bool overwrite_;
  Monitor& monitor_;
  EmsoftSettings settings_;
  bool stored_;  ///< The dictionary is a file.
  size_t binning_;
  std::optional<OutputFile> mask_;
  std::map<std::string, std::string> lacking_;
};

}  // namespace

void translate_namelist(ConfigText& text, const std::filesystem::path& namelist, bool overwrite,
                        Monitor& monitor) {
  NamelistTranslation(text, namelist, overwrite, monitor).write();
}

}  // namespace kikudex
