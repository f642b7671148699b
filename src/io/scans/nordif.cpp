// NORDIF's Pattern.dat, which is bare bytes, with Setting.txt and a background image beside it.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "io/files.hpp"
#include "io/hdf5/patterns.hpp"
#include "io/images/image_file.hpp"
#include "io/scans/readers.hpp"
#include "io/text_lines.hpp"

namespace kikudex {
namespace {

/// Lines of "key value unit" under "[Section]" headings.
class NordifSettings {
 public:
  explicit NordifSettings(const std::filesystem::path& path) {
    std::string text = lower_case(read_file(path, 10'000'000));
    std::ranges::replace(text, ',', '.');
    std::string section;
    for (const std::string_view line : split_fields(text, "\r\n")) {
      std::string joined;
      for (const std::string_view word : split_fields(line, " \t\v\f\";"))
        joined.append(word) += ' ';
      if (const size_t open = joined.find('[');
          open != std::string::npos && joined.ends_with("] ")) {
        section = joined.substr(open);
      } else {
        entries_.push_back(section + joined);
      }
    }
  }

  /// The key is in lower case, as in "[area] step size". In "60x80", 80 is the second number.
  std::optional<double> number(const std::string& key, bool second = false) const {
    const auto entry = std::ranges::find_if(
        entries_, [&](const std::string& candidate) { return candidate.starts_with(key + ' '); });
    if (entry == entries_.end()) return std::nullopt;
    const size_t before = second ? entry->find('x', key.size()) : key.size();
    if (before == std::string::npos) return std::nullopt;
    const std::string_view rest = trim_blanks(std::string_view(*entry).substr(before + 1));
    double value = NAN;
    std::from_chars(rest.data(), rest.data() + rest.size(), value);
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
  }

 private:
  std::vector<std::string> entries_;
};

/// "Number of samples" is rows x columns, unless the area's size shows the opposite.
std::optional<Shape> nordif_map_shape(const NordifSettings& settings) {
  const std::string key = "[area] number of samples";
  const std::optional<Shape> shape = header_shape(settings.number(key), settings.number(key, true));
  const std::optional<double> step = settings.number("[area] step size");
  const std::optional<double> height = settings.number("[area] height");
  const std::optional<double> width = settings.number("[area] width");
  if (!shape || !step || !height || !width) return shape;
  const auto misfit = [&](Shape map) {
    return std::max(std::abs(*height / *step - static_cast<double>(map.rows)),
                    std::abs(*width / *step - static_cast<double>(map.columns)));
  };
  const Shape swapped{shape->columns, shape->rows};
  return misfit(swapped) <= 1 && misfit(swapped) < misfit(*shape) ? swapped : shape;
}

}  // namespace

ScanFile read_nordif(const std::filesystem::path& path, Monitor& monitor) {
  BinaryFile file(path);
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  const std::optional<std::filesystem::path> setting = find_file(folder, "setting.txt");
  if (!setting) {
    file.fail("NORDIF's patterns cannot be read without their Setting.txt; put it in this folder");
  }
  const NordifSettings settings(*setting);
  const std::string resolution = "[acquisition settings] resolution";
  const std::optional<double> width = settings.number(resolution);
  const std::optional<double> height = settings.number(resolution, true);
  if (!width || !height) {
    throw InputError(
        fmt::format("{}: it has no Resolution under [Acquisition settings], such as 60x60; it is "
                    "cut off or was saved in another form, so use the one that NORDIF wrote",
                    setting->string()));
  }

  ScanFile scan;
  scan.format = "nordif";
  scan.linked_files = {path, *setting};
  scan.patterns =
      packed_patterns(std::move(file), 0, checked_pattern_shape(*height, *width, setting->string()),
                      pixels_of<std::uint8_t>, monitor);
  scan.map_shape = nordif_map_shape(settings);
  const std::optional<double> step = settings.number("[area] step size");
  scan.step = usable_step(step, step, scan.map_shape);
  scan.sample_tilt_deg = usable_sample_tilt(settings.number("[microscope] tilt angle"));
  if (const std::optional<double> elevation = settings.number("[detector angles] elevation")) {
    scan.tilt_deg = 0 - *elevation;
  }
  scan.azimuthal_deg = settings.number("[detector angles] azimuthal");
  scan.kv = usable_kv(settings.number("[microscope] accelerating voltage"));
  if (const auto background = find_file(folder, "background acquisition pattern.bmp")) {
    scan.linked_files.push_back(*background);
    set_background(scan, read_image(*background), background->string(), monitor);
  }
  return scan;
}

}  // namespace kikudex
