#pragma once

#include <array>
#include <span>
#include <vector>
#include "indexing/phases.hpp"
#include "indexing/preprocess/scan_reader.hpp"
#include "scan/map_axes.hpp"
#include "scan/results.hpp"

namespace kikudex {

/// A pattern whose orientation is known well enough to start a fit from.
struct Anchor {
  size_t point = 0;
  size_t phase = 0;
  Orientation orientation;
};

/// Anchors with their patterns. The format's metric is ncc, and it must outlive this.
struct AnchorRows {
  /// The anchors are in the order of their points.
  AnchorRows(const ScanReader& scan, const RowFormat& row_format, std::span<const Anchor> anchors);

  const ScanReader& reader;
  const RowFormat& format;
  Matrix<float> rows;
};

struct GeometryFit {
  PatternModel model;           ///< With the fitted pattern centre and gradient.
  std::vector<Anchor> anchors;  ///< With the orientations that go with them.
  double score_before = 0;      ///< The mean correlation.
  double score = 0;
  /// Standard errors, from the scatter among the patterns.
  Vector3 pc_error{};
  std::array<Vector3, 2> gradient_error{};
  /// The sum of (gradient / its standard error)^2 over the map's two axes.
  double gradient_chi_squared = 0;
};

/// The directions in which the pattern centre moves from row to row, and from column to column.
using DriftDirections = std::array<Vector3, 2>;

/// The directions for a beam that moves on the sample's surface.
DriftDirections drift_directions(const Detector& detector, MapAxes axes);

/// Fits one pattern centre and all the anchors' orientations together, on all threads. With
/// `drift`, the size of the gradient along each direction is fitted too.
GeometryFit fit_geometry(const AnchorRows& patterns, const PatternModel& model,
                         std::span<const Anchor> anchors, const DriftDirections* drift = nullptr);

/// Fits a pattern centre together with the orientation for each indexed point, which has a row.
void fit_own_centres(const Engine& engine, const PatternModel& model, const RowFormat& format,
                     const Buffer& rows, std::span<PointResult* const> points);

}  // namespace kikudex
