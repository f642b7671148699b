#include "report/figures/key_drawing.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include "crystal/planes.hpp"
#include "report/markup.hpp"

namespace kikudex::report {

namespace {

constexpr double key_width = 104, key_height = 80;
constexpr auto laue_names = std::to_array<std::string_view>(
    {"-1", "2/m", "mmm", "4/m", "4/mmm", "-3", "-3m", "6/m", "6/mmm", "m-3", "m-3m"});

/// The smallest whole numbers in these proportions; empty if they have more than one digit.
std::string whole_indices(const std::vector<double>& parts) {
  double largest = 0;
  for (const double part : parts) largest = std::max(largest, std::abs(part));
  for (int multiple = 1; multiple <= 3; ++multiple) {
    std::string digits;
    bool whole = true;
    for (const double part : parts) {
      const double index = part / largest * multiple;
      whole = whole && std::abs(index - std::round(index)) < 3e-3;
      digits += std::to_string(std::lround(index));
    }
    if (whole) return digits;
  }
  return "";
}

using Flat = std::complex<double>;

/// Stereographic, with y down as in SVG.
Flat projected(const Vector3& v) { return Flat(v[0], -v[1]) / (1 + v[2]); }

Vector3 unprojected(Flat place) {
  const double square = std::norm(place);
  return scaled(Vector3{2 * place.real(), -2 * place.imag(), 1 - square}, 1 / (1 + square));
}

std::vector<Flat> sector_outline(const std::vector<Vector3>& corners) {
  constexpr int steps = 24;
  std::vector<Flat> outline;
  for (size_t i = 0; i < corners.size(); ++i) {
    const Vector3 &from = corners[i], &to = corners[(i + 1) % corners.size()];
    const double arc = std::acos(dot(from, to));
    for (int step = 0; step < steps; ++step) {
      outline.push_back(
          projected(rotate(from_axis_angle(cross(from, to), arc * step / steps), from)));
    }
  }
  return outline;
}

}  // namespace

std::string direction_name(const Vector3& direction, const Structure& structure) {
  const Matrix3 axes = cell_axes(structure);
  const auto [u, v, w] = product(inverse(axes), direction);
  const std::string along =
      whole_indices(has_hexagonal_axes(structure) ? std::vector{2 * u - v, 2 * v - u, -u - v, 3 * w}
                                                  : std::vector{u, v, w});
  if (!along.empty()) return fmt::format("[{}]", along);
  const auto [h, k, l] = product(transposed(axes), direction);
  const std::string normal = whole_indices({h, k, l});
  return normal.empty() ? "" : fmt::format("({})", normal);
}

Sector::Sector(const Structure& structure, double width)
    : structure_(structure),
      symmetry_(Symmetry::of(structure)),
      key_(symmetry_),
      width_(width),
      outline_(sector_outline(key_.corners())) {
  const auto [left, right] = std::ranges::minmax(outline_, {}, [](Flat p) { return p.real(); });
  const auto [top, bottom] = std::ranges::minmax(outline_, {}, [](Flat p) { return p.imag(); });
  size_ = {right.real() - left.real(), bottom.imag() - top.imag()};
  middle_ = Flat(left.real(), top.imag()) + size_ / 2.0;
  zoom_ = width * std::min(1 / size_.real(), key_height / key_width / size_.imag());
}

Matrix<Vector3> Sector::key_directions() const {
  constexpr size_t side = 160;
  Matrix<Vector3> directions({side, side});
  for (size_t r = 0; r < side; ++r) {
    for (size_t c = 0; c < side; ++c) {
      const Flat share =
          (Flat(static_cast<double>(c), static_cast<double>(r)) + Flat(0.5, 0.5)) / double{side} -
          Flat(0.5, 0.5);
      directions(r, c) = unprojected(middle_ + share * width_ / zoom_);
    }
  }
  return directions;
}

Matrix<Vector3> Sector::directions() const {
  Matrix<Vector3> directions = key_directions();
  for (Vector3& direction : directions.values()) direction = key_.to_crystal_frame(direction);
  return directions;
}

Matrix<Colour> Sector::key_colours() const {
  const Matrix<Vector3> directions = key_directions();
  Matrix<Colour> colours(directions.shape());
  std::ranges::transform(
      directions.values(), colours.values().begin(),
      [&](const Vector3& direction) { return opaque(key_.colour_in_sector(direction)); });
  return colours;
}

std::string Sector::draw(const Matrix<Colour>& image, std::string_view id) const {
  std::string path = "M";
  for (const Flat place : outline_)
    path += fmt::format(" {:.2f},{:.2f}", zoom_ * (place - middle_).real(),
                        zoom_ * (place - middle_).imag());
  path += "Z";
  std::string elements = fmt::format(R"(<clipPath id="{}"><path d="{}"/></clipPath>)", id, path);
  elements += svg_image(-width_ / 2, -width_ / 2, width_, width_, image,
                        fmt::format(R"svg(clip-path="url(#{})")svg", id));
  elements += svg_line(path);

  std::vector<Vector3> named = key_.corners();
  if (symmetry_.laue_class() == LaueClass::triclinic) named = {identity3[0], identity3[2]};
  for (const Vector3& corner : named) {
    const Flat place = zoom_ * (projected(corner) - middle_);
    const std::string name = barred(direction_name(key_.to_crystal_frame(corner), structure_));
    if (std::abs(place) < 1) {
      elements += fmt::format(R"(<g stroke="#fff" stroke-width="2" paint-order="stroke">{}</g>)",
                              svg_text(0, 4, name, "middle"));
    } else if (std::abs(place.imag()) > 0.49 * height()) {
      elements +=
          svg_text(place.real(), place.imag() + (place.imag() > 0 ? 15 : -5), name, "middle");
    } else {
      elements += svg_text(place.real() + std::copysign(4, place.real()), place.imag() + 4, name,
                           place.real() > 0 ? "start" : "end");
    }
  }
  // A trigonal sector has a long name on its left, which needs the room.
  return svg_group(symmetry_.laue_class() == LaueClass::trigonal ? 12 : 0, 0, elements);
}

Drawing draw_keys(std::span<const PhaseInfo> phases) {
  struct Shared {
    std::string sector;
    LaueClass laue_class;
    std::vector<std::string> phases;
  };
  std::vector<Shared> keys;
  for (const PhaseInfo& phase : phases) {
    const LaueClass laue_class = Symmetry::of(phase.structure).laue_class();
    const Sector shape(phase.structure, key_width);
    const std::string sector =
        shape.draw(shape.key_colours(), fmt::format("key{}", static_cast<int>(laue_class)));
    auto key = std::ranges::find(keys, sector, &Shared::sector);
    if (key == keys.end()) key = keys.insert(key, {sector, laue_class, {}});
    if (std::ranges::count(key->phases, escaped(phase.name)) == 0)
      key->phases.push_back(escaped(phase.name));
  }
  Drawing drawing;
  double row_top = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (i % 2 == 0) row_top = drawing.height;
    const double x =
        figure_width * (keys.size() == 1 ? 0.5 : 0.25 + 0.5 * static_cast<double>(i % 2));
    const double y = row_top + 18 + key_height / 2;
    const std::string symbol = barred(laue_names.at(static_cast<size_t>(keys[i].laue_class)));
    std::string labels;
    double baseline = key_height / 2 + 20;
    for (const std::string& phase : keys[i].phases) {
      baseline += 17;
      labels += svg_fitted_text(0, baseline, fmt::format("{} ({})", phase, symbol),
                                figure_width / (keys.size() == 1 ? 1 : 2) - 6, "middle");
    }
    drawing.elements += svg_group(x, y, keys[i].sector + labels, R"(class="key")");
    drawing.height = std::max(drawing.height, y + baseline + 10);
  }
  return drawing;
}

}  // namespace kikudex::report
