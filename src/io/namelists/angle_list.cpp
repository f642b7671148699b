#include "io/namelists/angle_list.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "io/files.hpp"
#include "io/text_lines.hpp"

namespace kikudex {
namespace {

constexpr std::uintmax_t most_angle_list_bytes = 2'000'000'000;

/// Commas are decimal ones only where something else separates three numbers.
std::vector<std::string_view> angle_fields(std::string_view line) {
  std::vector<std::string_view> fields = split_fields(line, " \t;");
  const auto is_number = [](std::string_view field) {
    return !field.ends_with(',') && !field.starts_with(',') && parse_decimal(field);
  };
  if (fields.size() == 3 && std::ranges::all_of(fields, is_number)) return fields;
  return split_fields(line, " \t;,");
}

/// The fields of the next line that has any; none at the end.
std::vector<std::string_view> next_angle_line(TextLines& lines) {
  while (lines.next()) {
    std::vector<std::string_view> fields = angle_fields(lines.line());
    if (!fields.empty()) return fields;
  }
  return {};
}

}  // namespace

std::vector<PackedEuler> parse_angle_list(std::string_view text, const std::string& name) {
  TextLines lines(text, name);
  std::vector<std::string_view> fields = next_angle_line(lines);
  if (fields.size() != 1 || lower_case(fields[0]) != "eu") {
    lines.fail(
        "an angle list starts with a line 'eu'; the second line must give the number of "
        "orientations, and each further line three Bunge angles in degrees");
  }
  fields = next_angle_line(lines);
  const size_t count = fields.size() == 1 ? lines.count(fields[0]) : 0;
  if (count == 0) lines.fail("after 'eu' comes a line with the number of orientations; add it");
  const auto radians = [&](size_t i) {
    const double degrees = lines.number(fields[i]);
    if (std::abs(degrees) > 720) lines.fail("an angle is over 720 degrees; fix the line");
    return static_cast<float>(to_radians(degrees));
  };
  std::vector<PackedEuler> angles;
  for (fields = next_angle_line(lines); !fields.empty(); fields = next_angle_line(lines)) {
    if (fields.size() != 3) {
      lines.fail(fmt::format("this line has {} values; give three angles, as in 10.5, 20, 30",
                             fields.size()));
    }
    angles.push_back({radians(0), radians(1), radians(2)});
  }
  if (angles.size() != count) {
    lines.fail(
        fmt::format("the list has {} orientations, but its second line says {}; fix that line, or "
                    "copy the file again",
                    angles.size(), count));
  }
  return angles;
}

std::vector<PackedEuler> read_angle_list(const std::filesystem::path& path) {
  return parse_angle_list(read_file(path, most_angle_list_bytes), path.string());
}

}  // namespace kikudex
