#include "report/figures/colours.hpp"

#include <algorithm>
#include <cmath>

namespace kikudex::report {
namespace {

/// 256 colours between evenly spaced stops, whose parts are from 0 to 255.
Colour between_stops(std::span<const Vector3> stops, double share) {
  const double place =
      std::round(std::clamp(share, 0.0, 1.0) * 255) / 255 * static_cast<double>(stops.size() - 1);
  const size_t below = std::min(static_cast<size_t>(place), stops.size() - 2);
  Vector3 rgb{};
  for (size_t i = 0; i < 3; ++i)
    rgb[i] =
        std::lerp(stops[below][i], stops[below + 1][i], place - static_cast<double>(below)) / 255;
  return opaque(rgb);
}

}  // namespace

Colour opaque(const Vector3& rgb) {
  const auto byte = [](double part) { return static_cast<std::uint8_t>(std::lround(255 * part)); };
  return {byte(rgb[0]), byte(rgb[1]), byte(rgb[2]), 255};
}

Colour viridis(double share) {
  static constexpr auto stops = std::to_array<Vector3>({{68, 1, 84},
                                                        {71, 45, 123},
                                                        {59, 82, 139},
                                                        {44, 114, 142},
                                                        {33, 145, 140},
                                                        {40, 174, 128},
                                                        {94, 201, 98},
                                                        {173, 220, 48},
                                                        {253, 231, 37}});
  return between_stops(stops, share);
}

Colour greys(double share) { return opaque({share, share, share}); }

Colour blue_to_red(double share) {
  return between_stops(std::to_array<Vector3>({{20, 80, 170}, {250, 250, 250}, {190, 25, 35}}),
                       share);
}

Matrix<Colour> colour_bar(Palette palette) {
  Matrix<Colour> colours({1, 256});
  for (size_t i = 0; i < 256; ++i) colours(0, i) = palette(static_cast<double>(i) / 255);
  return colours;
}

Colour phase_colour(size_t number) {
  constexpr auto colours = std::to_array<Colour>({{31, 119, 180, 255},
                                                  {255, 127, 14, 255},
                                                  {44, 160, 44, 255},
                                                  {214, 39, 40, 255},
                                                  {148, 103, 189, 255},
                                                  {140, 86, 75, 255},
                                                  {227, 119, 194, 255},
                                                  {188, 189, 34, 255},
                                                  {23, 190, 207, 255}});

  return colours[number % colours.size()];
}

}  // namespace kikudex::report
