// The sections [scan] and [detector].
#pragma once

#include <array>
#include <optional>

#include "core/parameters.hpp"
#include "io/scans/scan_file.hpp"
#include "io/vendors/pattern_centres.hpp"

namespace kikudex {

inline constexpr size_t most_map_side = 4'000'000'000;

/// What the two numbers in an image's name, such as "6_4.tif", stand for.
enum class NameOrder : std::uint8_t { row_column, column_row, sequence };

/// Where the static background comes from.
enum class BackgroundKind : std::uint8_t {
  mean,
  shared,  ///< What the sample's orientations have in common.
  smooth,  ///< The same without its detail.
  image,
  file,  ///< The scan's own, if it has one.
};
/// The names of the first three kinds.
inline constexpr std::array<std::string_view, 3> background_names{"mean", "shared", "smooth"};

/// Whether it is made in the fit of the set-up.
constexpr bool is_fitted(BackgroundKind kind) {
  return kind == BackgroundKind::shared || kind == BackgroundKind::smooth;
}

/// An image that a calling program holds in place of a file. It is not zero where it is used.
using HeldMarks = std::shared_ptr<const Matrix<float>>;

struct ScanConfig {
  ScanLocation location;  ///< Its file is empty if there is no scan.
  std::optional<Shape> map_shape;
  std::optional<NameOrder> name_order;
  std::optional<Micrometres> step;
  std::optional<Block> region;
  Flip flip = Flip::none;
  std::optional<double> kv;
  double thickness_nm = 0;  ///< Of a foil in transmission; 0 for backscatter.
  // Each of these paths is empty if it is not given.
  std::filesystem::path metadata;
  std::filesystem::path points;
  std::filesystem::path background_image;
  BackgroundKind background = BackgroundKind::file;
  HeldMarks held_points;

  /// Every file that it names for reading.
  std::vector<std::filesystem::path> inputs() const;
};

enum class MaskKind : std::uint8_t { automatic, none, circle, image };

struct DetectorConfig {
  std::optional<std::array<double, 3>> pc;
  PcConvention pc_convention = PcConvention::bruker;
  double pixel_size_um = 0;
  std::optional<std::array<Vector3, 2>> pc_gradient;  ///< Per row and per column of the map.
  std::optional<double> sample_tilt_deg;
  std::optional<double> tilt_deg;
  std::optional<double> azimuthal_deg;
  std::optional<double> twist_deg;
  bool fit_pc = false;
  std::optional<double> blur_deg;
  MaskKind mask = MaskKind::automatic;
  std::filesystem::path mask_image;
  HeldMarks held_mask;
  std::optional<Shape> shape;
};

ScanConfig read_scan_config(Parameters& table);
DetectorConfig read_detector_config(Parameters& table, bool has_masters);

}  // namespace kikudex
