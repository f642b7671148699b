#pragma once

#include <array>
#include <functional>
#include <optional>

#include "indexing/preprocess/unit_rows.hpp"
#include "scan/pattern_source.hpp"

namespace kikudex {

/// An orientation to be tried before any search.
struct Start {
  size_t phase = 0;
  Orientation orientation;
};

/// The patterns of a map. Both must outlive the call that is given them.
struct Scan {
  const Grid& grid;
  const PatternSource& patterns;
  Block region = grid.whole();
  std::function<std::optional<Start>(size_t point)> start_of{};  ///< May be empty.
};

/// What is measured on a raw pattern while it is read.
struct RawMeasures {
  /// The standard deviation of the processed pattern, over the root mean square of the raw one.
  float contrast = 0;
  std::array<float, 3> detectors{};  ///< See virtual_detectors().
};

class Averager;

/// Reads a scan's patterns and takes them through its set-up. Any thread may call.
class ScanReader : public Scan {
 public:
  /// Throws InputError if there is too little memory for averaging. `other_bytes` is the memory
  /// that other parts of the call use.
  ScanReader(const Engine& given_engine, const Scan& scan, SetUp given_set_up,
             double other_bytes = 0);
  ~ScanReader();

  /// Raw images, binned by `factor`. `mask` has the binned size. `usable` gains a flag for each.
  /// If `measures` is not empty, it gets the virtual detectors of each.
  Buffer read(std::span<const size_t> points, size_t factor, const Mask& mask, UsableFlags& usable,
              std::span<RawMeasures> measures = {}) const;
  /// Images after the first `stages` of the pipeline. `usable` gains a flag for each.
  Buffer images(std::span<const size_t> points, size_t stages, UsableFlags& usable) const;
  /// After all stages, and any averaging. `points` are in rising order, and none is a hole.
  UnitRows rows(const RowFormat& format, std::span<const size_t> points) const;
  /// The same, to the rows of a buffer from `first_row` on. `measures` is empty, or has an item for
  /// each point.
  UsableFlags write_rows(const RowFormat& format, std::span<const size_t> points, Buffer& rows,
                         size_t first_row, std::span<RawMeasures> measures = {}) const;

  /// `bytes` plus the memory of the program, the back end and the scan's caches.
  double process_bytes(double bytes) const;
  /// Throws an InputError that says what to change if that is more than the call may use. Returns
  /// what is left.
  double claim_memory(double bytes) const;

  const Engine engine;
  const SetUp set_up;
  std::unique_ptr<const Averager> averager;  ///< Null unless patterns are averaged.

 private:
  double other_bytes_;
};

}  // namespace kikudex
