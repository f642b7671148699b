// What the names of a folder's images say about their places on the map.

#include "io/scans/readers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <regex>
#include <set>

#include "core/text.hpp"

namespace kikudex {
namespace {

double number_in_name(std::string digits) {
  std::ranges::replace(digits, ',', '.');
  double value = NAN;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

/// From names such as "a_x10y20" or "y=2.5 x=1". Empty unless every name has both.
std::vector<Micrometres> positions_in_names(std::span<const std::filesystem::path> files) {
  const std::regex both(
      R"(.*([xy])[ _=]?(-?\d+(?:[.,]\d+)?)[ _,-]*(?!\1)[xy][ _=]?(-?\d+(?:[.,]\d+)?).*)");
  std::vector<Micrometres> positions;
  for (const std::filesystem::path& file : files) {
    const std::string name = lower_case(file.stem().string());
    std::smatch parts;
    if (!std::regex_match(name, parts, both)) return {};
    const double first = number_in_name(parts[2]), second = number_in_name(parts[3]);
    positions.push_back(parts[1] == "x" ? Micrometres{second, first} : Micrometres{first, second});
  }
  return positions;
}

/// In "x-1_y-2" the dashes are probably separators, and not minus signs. In "x-0" they surely are.
void take_dashes_as_separators(std::vector<Micrometres>& positions, const std::string& folder,
                               Monitor& monitor) {
  const auto dashed = [](Micrometres place) {
    return std::signbit(place.x) && std::signbit(place.y);
  };
  if (positions.empty() || !std::ranges::all_of(positions, dashed)) return;
  for (Micrometres& place : positions) place = {-place.y, -place.x};
  if (std::ranges::any_of(positions, [](Micrometres place) { return place.x * place.y == 0; }))
    return;
  monitor.warn(fmt::format(
      "{}: the dashes after x and y in the images' names are taken as separators. If they are "
      "minus signs, the map is rotated by 180 degrees; rename the images with positive numbers",
      folder));
}

/// One of the numbers that each name has.
struct NameField {
  std::string label;  ///< The word before it, in the first name.
  std::vector<double> values;
};

/// The numbers that match `number` and are not the same in all names. Empty unless every name has
/// as many numbers as the first.
std::vector<NameField> varying_fields(std::span<const std::filesystem::path> files,
                                      const std::string& number) {
  const std::regex labelled("([a-z]*)[ _=-]?(" + number + ")");
  std::vector<NameField> fields;
  for (size_t i = 0; i < files.size(); ++i) {
    // A dash is a minus sign only at the start of a name, or after another separator.
    const std::string name = '_' + lower_case(files[i].stem().string());
    size_t count = 0;
    for (std::sregex_iterator match(name.begin(), name.end(), labelled), end; match != end;
         ++match, ++count) {
      if (i == 0) fields.push_back({(*match)[1], {}});
      if (count < fields.size()) fields[count].values.push_back(number_in_name((*match)[2]));
    }
    if (count != fields.size()) return {};
  }
  std::erase_if(fields, [](const NameField& field) {
    return std::ranges::min(field.values) == std::ranges::max(field.values);
  });
  return fields;
}

/// On a map, images share their rows and their columns. A running number never repeats.
bool repeats(const NameField& field) {
  return std::set(field.values.begin(), field.values.end()).size() < field.values.size();
}

/// The fields that can be a row or a column. A name may have a running number beside them.
std::vector<NameField> map_fields(std::span<const std::filesystem::path> files) {
  // A point or a comma is most often a decimal mark, but may also separate the two numbers.
  for (const char* number : {R"(-?\d+(?:[.,]\d+)?)", R"(-?\d+)"}) {
    std::vector<NameField> fields = varying_fields(files, number);
    std::erase_if(fields, std::not_fn(repeats));
    if (fields.size() == 2) return fields;
  }
  return {};
}

bool names_row(const NameField& field) {
  return field.label == "r" || field.label == "y" || field.label.ends_with("row");
}

bool names_column(const NameField& field) {
  return field.label == "c" || field.label == "x" || field.label.ends_with("col") ||
         field.label.ends_with("column");
}

/// In a numbered series, a missing image moves all later ones to the wrong place.
void warn_of_missing_number(std::span<const std::filesystem::path> files, Monitor& monitor) {
  std::vector<double> numbers;
  if (std::vector<NameField> fields = varying_fields(files, R"(\d+)"); fields.size() == 1) {
    numbers = std::move(fields.front().values);
  } else {
    for (const std::filesystem::path& file : files) {
      constexpr std::string_view digits = "0123456789";
      std::string name = file.stem().string();
      name.resize(name.find_last_of(digits) + 1);
      numbers.push_back(number_in_name(name.substr(name.find_last_not_of(digits) + 1)));
    }
  }
  const auto gap = std::ranges::adjacent_find(
      numbers, [](double before, double after) { return after > before + 1; });
  if (gap == numbers.end()) return;
  const size_t before = gap - numbers.begin();
  monitor.warn(fmt::format(
      "{} follows {}; if patterns are missing between them, the later ones are misplaced on the "
      "map, so add a blank image for each missing pattern",
      files[before + 1].string(), files[before].filename().string()));
}

}  // namespace

NamedPlaces places_in_names(std::span<const std::filesystem::path> files, const std::string& folder,
                            Monitor& monitor) {
  NamedPlaces places{positions_in_names(files), {}};
  take_dashes_as_separators(places.positions, folder, monitor);
  if (!places.positions.empty()) return places;
  const std::vector<NameField> fields = map_fields(files);
  if (fields.empty()) {
    warn_of_missing_number(files, monitor);
    return places;
  }
  const bool row_first = names_row(fields[0]) && names_column(fields[1]);
  const bool column_first = names_column(fields[0]) && names_row(fields[1]);
  for (size_t i = 0; i < files.size(); ++i) {
    const double first = fields[0].values[i], second = fields[1].values[i];
    if (row_first) places.positions.push_back({first, second});
    if (column_first) places.positions.push_back({second, first});
    if (!row_first && !column_first) places.bare_numbers.push_back({first, second});
  }
  return places;
}

}  // namespace kikudex
