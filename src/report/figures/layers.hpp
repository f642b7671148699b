#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>
#include "report/figures/colours.hpp"
#include "report/figures/figure.hpp"
#include "report/stored_run.hpp"

namespace kikudex::report {

/// How a quantity is spread between two round limits. What lies beyond them counts as at them.
struct Histogram {
  static constexpr size_t bins = 48;

  /// Of the finite values, of which there must be one.
  explicit Histogram(std::span<const float> values);
  Histogram(std::span<const float> values, double lowest, double highest, double step);

  /// From 0 at the lower limit to 1 at the upper.
  double place_of(double value) const;

  double low = 0;
  double high = 1;
  double tick = 1;
  std::array<double, bins> shares{};
};

/// The legend of a map of numbers.
struct Scale {
  Histogram histogram;
  std::string label;
  Palette palette = nullptr;
  std::span<const float> values;                        ///< By point.
  std::shared_ptr<const std::vector<float>> storage{};  ///< Holds them, unless the map does.
};

struct Category {
  std::string name;
  Colour colour;
  size_t points = 0;
};

/// The legend of an inverse pole figure map.
struct PhaseKeys {
  std::vector<size_t> phases;
};

/// Whether boundaries are drawn over a map, and what their colours must stand out from.
enum class Overlay : std::uint8_t { none, on_colours, on_greys };

/// One map. It refers to the run that it was made from.
struct Layer {
  Matrix<Colour> draw(const Matrix<size_t>& points) const;

  Heading heading;
  std::function<Colour(size_t point)> colour;
  std::variant<std::monostate, PhaseKeys, Scale, std::vector<Category>> legend;
  Overlay overlay = Overlay::none;
};

/// All those for which the run has values.
std::vector<Layer> make_layers(const StoredRun& run);

/// The inverse pole figure map along sample x, y or z, which are the axes 0, 1 and 2.
Layer ipf_layer(const StoredRun& run, size_t axis);

/// Every listed phase, and each reason for having none that applies to some point.
std::vector<Category> phase_categories(const StoredRun& run);

}  // namespace kikudex::report
