#pragma once

// Every value that a result holds for a point. The result file, saved tiles, the exports and the
// report all go by this table, so a new column needs only a line here and its computation.

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace kikudex {

inline constexpr float not_computed = std::numeric_limits<float>::quiet_NaN();

struct Column {
  enum Type : std::uint8_t { int32, int64, float32, float64 };
  enum Kind : std::uint8_t {
    basic,     ///< orix needs it in any map.
    property,  ///< orix reads it as a property of the points.
    mapped,    ///< The same, and the report draws it as a map.
    pc,        ///< A property that is written only if the pattern centre varies.
    vmf,       ///< One of the three angles of /vmf/euler.
    detector,  ///< A virtual detector. It is stored in /virtual, and the report draws it as a map.
  };

  std::string_view name;
  Type type;
  Kind kind;
  std::string_view unit;
  double missing;  ///< The value at a point without a usable pattern.
  std::string_view description;
  std::string_view title{};  ///< If the report shows it as a number, with so many decimals.
  int decimals = 3;
};

// clang-format off
inline constexpr auto result_columns = [] {
  using enum Column::Type;
  using enum Column::Kind;
  constexpr double nan = not_computed;
  return std::to_array<Column>({
    {"phi1", float64, basic, "rad", 0, "First Bunge angle, in the fundamental zone"},
    {"Phi", float64, basic, "rad", 0, "Second Bunge angle"},
    {"phi2", float64, basic, "rad", 0, "Third Bunge angle"},
    {"phase_id", int32, basic, "1", -1, "The phase, from 0; -1 where not indexed"},
    {"best_phase_id", int32, property, "1", -1, "The phase of the angles; -1 if there are none"},
    {"status", int32, property, "1", 2, "0: indexed; 1: no better than chance; 2: no usable pattern; 3: left out; 4: bands that no listed phase explains"},
    {"source", int32, property, "1", -1, "0: the deep or exhaustive search; 1: the quick search; 2: a neighbour; 3: a start; -1: none"},
    {"kappa", float32, property, "1", nan, "Von Mises-Fisher concentration of the cluster of matches"},
    {"score", float32, mapped, "1", nan, "The correlation of the measured and the simulated pattern; 1 is perfect", "Score"},
    {"significance", float32, mapped, "1", nan, "How far the score is above that of a pattern without bands, in standard deviations", "Significance", 1},
    {"precision_deg", float32, mapped, "deg", nan, "The predicted RMS error of the orientation, from noise alone", "Precision"},
    {"band_contrast", float32, mapped, "1", nan, "The amplitude of the fitted bands, divided by the intensity of the raw pattern", "Band contrast", 4},
    {"image_quality", float32, mapped, "1", nan, "Krieger Lassen's image quality. Noise lowers it. In patterns with little noise, sharp bands lower it too", "Image quality"},
    {"adp", float32, mapped, "1", nan, "The mean correlation of the processed pattern with those of its neighbours", "Average dot product"},
    {"osm", float32, mapped, "1", nan, "The mean number of best matches that the point shares with a neighbour", "Orientation similarity", 2},
    {"kam_deg", float32, mapped, "deg", nan, "The mean disorientation from the nearest neighbours within 5 degrees", "Kernel average misorientation", 2},
    {"phase_margin", float32, mapped, "1", nan, "The correlation minus the highest that another phase can reach", "Phase margin"},
    {"orientation_margin", float32, mapped, "1", nan, "The correlation minus the highest that another local maximum can reach", "Orientation margin"},
    {"grain_id", int64, property, "1", -1, "A row of /grains; -1 where not indexed"},
    {"pcx", float32, pc, "1", nan, "The pattern centre's x, in Bruker's convention"},
    {"pcy", float32, pc, "1", nan, "The pattern centre's y, in Bruker's convention"},
    {"pcz", float32, pc, "1", nan, "The pattern centre's z, in Bruker's convention"},
    {"vmf_phi1", float32, vmf, "rad", nan, "First Bunge angle of the mean of the cluster of matches"},
    {"vmf_Phi", float32, vmf, "rad", nan, "Its second Bunge angle"},
    {"vmf_phi2", float32, vmf, "rad", nan, "Its third Bunge angle"},
    {"virtual_top", float32, detector, "1", nan, "The mean raw intensity in the top third of the screen", "Top detector", 2},
    {"virtual_middle", float32, detector, "1", nan, "The mean raw intensity in the middle third of the screen", "Middle detector", 2},
    {"virtual_bottom", float32, detector, "1", nan, "The mean raw intensity in the bottom third of the screen", "Bottom detector", 2},
  });
}();
// clang-format on

/// The size of the table if it has no such column.
constexpr size_t column_number(std::string_view name) {
  return std::ranges::find(result_columns, name, &Column::name) - result_columns.begin();
}

/// Where a result file keeps a virtual detector: "virtual/top" for "virtual_top".
inline std::string detector_path(const Column& column) {
  return "virtual/" + std::string(column.name.substr(column.name.find('_') + 1));
}

/// Calls `use` with a zero of the type in which a column is stored.
template <class Use>
auto with_type(Column::Type type, const Use& use) {
  if (type == Column::int32) return use(std::int32_t{});
  if (type == Column::int64) return use(std::int64_t{});
  return type == Column::float32 ? use(0.0F) : use(0.0);
}

/// Lets code name a column, as in point["score"]. A wrong name does not compile.
struct ColumnName {
  consteval ColumnName(const char* name)
      : number(&result_columns.at(column_number(name)) - result_columns.data()) {}

  size_t number;
};

/// By the values of the columns `status` and `source`.
enum class Status : std::uint8_t { indexed, chance, no_pattern, left_out, unknown_phase };
enum class Source : std::uint8_t { deep, quick, neighbour, start };
/// Whether a point has angles, if only as a guess.
constexpr bool has_angles(Status status) {
  return status != Status::no_pattern && status != Status::left_out;
}
inline constexpr auto status_names = std::to_array<std::string_view>(
    {"indexed", "no better than chance", "no usable pattern", "left out", "unknown phase"});
inline constexpr auto source_names =
    std::to_array<std::string_view>({"the deep or exhaustive search", "the quick search",
                                     "a neighbour’s proposal", "the starting map"});

}  // namespace kikudex
