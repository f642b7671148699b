#pragma once

// Patterns in the form in which they are compared: processed, masked and of unit length.

#include <span>

#include "indexing/preparation.hpp"

namespace kikudex {

struct UnitRows {
  Buffer rows;
  UsableFlags usable;
};

/// How many images are taken through the stages together, so that they stay in the cache.
size_t images_per_step(Shape shape);

/// `points` are in rising order, and none is a hole.
UnitRows measured_rows(const Preparation& run, std::span<const size_t> points, StepTimes& times);

/// Throws InputError if an entry is blank, as it could be no pattern's match.
Buffer dictionary_rows(const Preparation& run, const Dictionary::Chunk& chunk);

Buffer projected_rows(const Preparation& run, const Projector& projector,
                      std::span<const Orientation> orientations);

}  // namespace kikudex
