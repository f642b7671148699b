#pragma once

// How a run notices later that the patterns it has read have changed.

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "scan/pattern_source.hpp"

namespace kikudex {

/// Passes patterns through and remembers a hash of each, so that a digest costs no second reading.
class DigestedPatterns : public PatternSource {
 public:
  explicit DigestedPatterns(const PatternSource& source);

  Shape shape() const override { return source_.shape(); }
  size_t count() const override { return source_.count(); }
  size_t cache_bytes() const override {
    return source_.cache_bytes() + std::span(slots_).size_bytes();
  }
  void read(size_t first, std::span<float> pixels) const override { source_.read(first, pixels); }
  PixelKind kind() const override { return source_.kind(); }
  void read_stored(size_t first, std::span<std::byte> stored) const override;

  /// Of every pixel of these points, which must not be holes. It reads those whose hash it does not
  /// know. Any thread may call.
  std::uint64_t digest(std::span<const size_t> points) const;

 private:
  std::uint64_t tag_of(size_t point) const { return point / slots_.size() + 1; }
  /// Returns the hash that it has stored.
  std::uint64_t remember(size_t point, std::span<const std::byte> stored) const;

  const PatternSource& source_;
  /// Point p has slot p mod size. A slot's low bits identify the point, and its other bits are the
  /// hash.
  mutable std::vector<std::atomic<std::uint64_t>> slots_;
};

}  // namespace kikudex
