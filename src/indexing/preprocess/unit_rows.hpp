#pragma once

// Images, and simulated patterns, brought into a RowFormat.

#include "indexing/dictionary.hpp"
#include "indexing/engine.hpp"
#include "indexing/set_up.hpp"

namespace kikudex {

struct UnitRows {
  Buffer rows;
  UsableFlags usable;
};

/// How many images are taken through the stages together, so that they stay in the cache
/// or fill a device.
size_t images_per_step(const Backend& backend, Shape shape);

/// How many rows are given to the back end at once: `on_host`, or enough to fill a device.
size_t rows_per_part(const Engine& engine, const RowFormat& format, size_t on_host);

/// Calls `work` on consecutive parts of `count` rows, on any threads that are free.
void in_parts(const Engine& engine, const RowFormat& format, size_t count, size_t on_host,
              const std::function<void(RowRange)>& work);
/// The same for work that writes its rows to one buffer, which on a device only one thread may do.
void fill_in_parts(const Engine& engine, const RowFormat& format, size_t count, size_t on_host,
                   const std::function<void(RowRange)>& work);

/// A row as an image, which is zero outside the mask.
Matrix<float> unmasked(std::span<const float> row, const Mask& mask);

/// Throws InputError if an entry is blank, since no pattern could match it.
Buffer dictionary_rows(const Engine& engine, const RowFormat& format, const Dictionary& dictionary,
                       const Dictionary::Chunk& chunk);

/// The projector makes patterns of the format's size.
Buffer projected_rows(const Engine& engine, const RowFormat& format, const Projector& projector,
                      std::span<const Orientation> orientations,
                      std::span<const PatternCentre> centres = {});

}  // namespace kikudex
