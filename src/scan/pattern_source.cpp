#include "scan/pattern_source.hpp"

#include <algorithm>
#include <utility>

namespace kikudex {
namespace {

class FlippedPatterns : public PatternSource {
 public:
  FlippedPatterns(std::unique_ptr<PatternSource> source, Flip flip)
      : source_(std::move(source)), flip_(flip) {}

  Shape shape() const override { return source_->shape(); }
  size_t count() const override { return source_->count(); }
  size_t cache_bytes() const override { return source_->cache_bytes(); }

  void read(size_t first, std::span<float> pixels) const override {
    source_->read(first, pixels);
    flip_images(pixels, shape(), flip_);
  }

 private:
  std::unique_ptr<PatternSource> source_;
  Flip flip_;
};

void reverse_each(std::span<float> pixels, size_t length) {
  for (size_t first = 0; first < pixels.size(); first += length) {
    std::ranges::reverse(pixels.subspan(first, length));
  }
}

}  // namespace

void flip_images(std::span<float> pixels, Shape shape, Flip flip) {
  // Reversing a whole image flips both ways, and reversing its rows undoes one of them.
  if (flip == Flip::both || flip == Flip::vertical) reverse_each(pixels, shape.size());
  if (flip == Flip::horizontal || flip == Flip::vertical) reverse_each(pixels, shape.columns);
}

std::unique_ptr<PatternSource> flipped(std::unique_ptr<PatternSource> source, Flip flip) {
  return std::make_unique<FlippedPatterns>(std::move(source), flip);
}

}  // namespace kikudex
