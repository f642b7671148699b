#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>
#include "core/monitor.hpp"
#include "io/hdf5/file.hpp"
#include "io/output_file.hpp"
#include "scan/orientation_map.hpp"
#include "scan/sample_rotation.hpp"
#include "stats/map_grains.hpp"

namespace kikudex {

/// A result on its way to another program.
struct ExportedMap {
  OrientationMap map;        ///< Its angles are the result's, not yet rotated.
  std::vector<size_t> rows;  ///< For each point, its row in the result, or no_point.
  SampleRotation rotation;
  std::vector<std::string> warnings{};    ///< Those of the run, for the headers.
  std::vector<std::int32_t> grain_ids{};  ///< By row of the result. If any, they replace its own.

  Orientation orientation(size_t point) const {
    return rotation.applied_to(unpack(map.angles[point]));
  }
  /// 0 where the result lacks the column or the value.
  float value(const std::vector<float>* column, size_t point) const {
    return column != nullptr && std::isfinite((*column)[point]) ? (*column)[point] : 0;
  }
  /// What other programs call IQ or BC. Results of version 0.1.0 have only the image quality.
  const std::vector<float>* contrast() const {
    const std::vector<float>* column = map.column("band_contrast");
    return column != nullptr ? column : map.column("image_quality");
  }
  MapAxes map_axes() const { return map.geometry.map_axes.value_or(usual_map_axes); }
  /// For a file's header: the sample's axes on the map, and the rotation.
  std::string frames_in_words() const;
};

/// What EMsoft's file records of a run besides its map.
struct RunOrigin {
  std::string scan_name;
  std::string phase_file_name;
  size_t cubochoric_steps = 0;
};

// The map must fill its grid, and for .ctf and EMsoft's file that must be square.
void write_ang(OutputFile& file, const ExportedMap& exported, Monitor& monitor);
void write_ctf(OutputFile& file, const ExportedMap& exported, Monitor& monitor);
/// For one phase.
void write_dot_products(hdf5::File& file, const hdf5::File& result, const ExportedMap& exported,
                        const RunOrigin& origin, Monitor& monitor);
/// The groups NMLfiles and NMLparameters of that file. `keep` is the number of matches of a point.
void write_emsoft_settings(hdf5::File& file, const OrientationMap& map, const RunOrigin& origin,
                           size_t keep);
/// Every point must have a row.
void write_csv(OutputFile& file, const hdf5::File& result, const ExportedMap& exported,
               Monitor& monitor);

/// A row for each grain. Returns their number.
size_t write_grain_table(OutputFile& file, const ExportedMap& exported,
                         std::span<const MeasuredGrain> grains, Monitor& monitor);

/// Some rows of a dataset that lie close together, in the order given. None may be no_point.
template <class T>
Matrix<T> read_rows(const hdf5::Dataset& dataset, std::span<const size_t> rows) {
  const auto [first, last] = std::ranges::minmax(rows);
  hdf5::Extents counts = dataset.extents();
  if (counts.empty() || counts.size() > 2 || counts[0] <= last) {
    dataset.fail("it lacks a row for each point; index the scan again");
  }
  hdf5::Extents offsets(counts.size());
  offsets[0] = first;
  counts[0] = last - first + 1;
  Matrix<T> stored({counts[0], counts.size() == 2 ? counts[1] : 1});
  dataset.read(offsets, counts, stored.values().data());
  Matrix<T> chosen({rows.size(), stored.columns()});
  for (size_t i = 0; i < rows.size(); ++i) {
    std::ranges::copy(stored.row(rows[i] - first), chosen.row(i).begin());
  }
  return chosen;
}

}  // namespace kikudex
