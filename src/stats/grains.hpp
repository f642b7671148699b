#pragma once

#include <cstdint>
#include <span>
#include <vector>
#include "crystal/symmetry.hpp"

namespace kikudex {

struct Grain {
  std::int32_t phase = 0;
  size_t points = 0;
  Orientation mean;  ///< In the fundamental zone.
  double kappa = 0;
};

/// Joins points into grains as they stream past. It keeps a record for each point that joined no
/// earlier one, and nothing for the others.
class GrainBuilder {
 public:
  /// `symmetries` has one per phase, and must outlive this.
  explicit GrainBuilder(std::span<const Symmetry> symmetries) : symmetries_(symmetries) {}

  /// Adds a point, and joins the grains of the earlier points that it is linked to. Returns its
  /// label.
  size_t add(std::int32_t phase, const Orientation& orientation,
             std::span<const size_t> linked_labels);

  struct Table {
    std::vector<Grain> grains;  ///< In the order of their first points.
    std::vector<std::int64_t> grain_of_label;
  };
  Table finish();

 private:
  struct Piece {
    size_t parent = 0;
    size_t points = 0;
    std::int32_t phase = 0;
    /// Of the equivalents nearest to each other. For a grain far smaller than the zone, this is all
    /// that the von Mises-Fisher fit under symmetry needs.
    Quaternion sum;
  };

  size_t root(size_t label);
  void absorb(Piece& piece, const Quaternion& sum, size_t points) const;

  std::span<const Symmetry> symmetries_;
  std::vector<Piece> pieces_;
};

}  // namespace kikudex
