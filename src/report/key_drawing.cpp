#include "report/figure.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <complex>
#include "crystal/ipf_key.hpp"
#include "report/layers.hpp"
#include "report/markup.hpp"

namespace kikudex::report {

namespace {

constexpr double key_width = 104, key_height = 80;
constexpr auto laue_names = std::to_array<std::string_view>(
    {"-1", "2/m", "mmm", "4/m", "4/mmm", "-3", "-3m", "6/m", "6/mmm", "m-3", "m-3m"});

/// With a bar over each digit that follows a minus sign, and mirrors in italics.
std::string barred(std::string_view symbol) {
  std::string markup;
  for (size_t i = 0; i < symbol.size(); ++i) {
    if (symbol[i] == '-') {
      // The gap keeps the bars of two digits apart.
      markup += fmt::format(R"(<tspan dx="1" text-decoration="overline">{}</tspan>)", symbol[++i]);
    } else if (symbol[i] == 'm') {
      markup += R"(<tspan font-style="italic">m</tspan>)";
    } else {
      markup += symbol[i];
    }
  }
  return markup;
}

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
    if (whole) return barred(digits);
  }
  return "";
}

/// [uvw] or [UVTW]; or (hkl) for what is only the normal of a plane; or nothing.
std::string direction_name(const Vector3& direction, const Structure& structure) {
  const Matrix3 axes = cell_axes(structure);
  const auto [u, v, w] = product(inverse(axes), direction);
  const bool four = structure.space_group >= 143 && structure.space_group <= 194 &&
                    std::abs(structure.angles_deg[2] - 120) < 0.1;
  const std::string along =
      whole_indices(four ? std::vector{2 * u - v, 2 * v - u, -u - v, 3 * w} : std::vector{u, v, w});
  if (!along.empty()) return fmt::format("[{}]", along);
  const auto [h, k, l] = product(transposed(axes), direction);
  const std::string normal = whole_indices({h, k, l});
  return normal.empty() ? "" : fmt::format("({})", normal);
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

/// The sector with its corners named, centred on the origin.
std::string draw_sector(const Symmetry& symmetry, const Structure& structure) {
  const IpfKey key(symmetry);
  const std::vector<Flat> outline = sector_outline(key.corners());
  const auto [left, right] = std::ranges::minmax(outline, {}, [](Flat p) { return p.real(); });
  const auto [top, bottom] = std::ranges::minmax(outline, {}, [](Flat p) { return p.imag(); });
  const Flat size(right.real() - left.real(), bottom.imag() - top.imag());
  const Flat middle = Flat(left.real(), top.imag()) + size / 2.0;
  const double zoom = std::min(key_width / size.real(), key_height / size.imag());

  constexpr size_t side = 160;
  Matrix<Colour> colours({side, side});
  for (size_t r = 0; r < side; ++r) {
    for (size_t c = 0; c < side; ++c) {
      const Flat share =
          (Flat(static_cast<double>(c), static_cast<double>(r)) + Flat(0.5, 0.5)) / double{side} -
          Flat(0.5, 0.5);
      colours(r, c) = opaque(key.colour_in_sector(unprojected(middle + share * key_width / zoom)));
    }
  }
  std::string path = "M";
  for (const Flat place : outline) {
    path += fmt::format(" {:.2f},{:.2f}", zoom * (place - middle).real(),
                        zoom * (place - middle).imag());
  }
  path += "Z";
  std::string elements = fmt::format(
      R"svg(<clipPath id="sector{0}"><path d="{1}"/></clipPath><image x="{2}" y="{2}" width="{3}" height="{3}" clip-path="url(#sector{0})" href="{4}"/>)svg",
      static_cast<int>(symmetry.laue_class()), path, -key_width / 2, key_width, data_uri(colours));
  elements += svg_line(path);

  std::vector<Vector3> named = key.corners();
  if (symmetry.laue_class() == LaueClass::triclinic) named = {identity3[0], identity3[2]};
  for (const Vector3& corner : named) {
    const Flat place = zoom * (projected(corner) - middle);
    const std::string name = direction_name(key.to_crystal_frame(corner), structure);
    if (std::abs(place.imag()) > 0.49 * zoom * size.imag() || std::abs(place) < 1) {
      elements +=
          svg_text(place.real(), place.imag() + (place.imag() > 0 ? 15 : -5), name, "middle");
    } else {
      elements += svg_text(place.real() + std::copysign(4, place.real()), place.imag() + 4, name,
                           place.real() > 0 ? "start" : "end");
    }
  }
  return elements;
}

}  // namespace

Drawing draw_keys(const OrientationMap& map) {
  struct Shared {
    std::string sector;
    LaueClass laue_class;
    std::vector<std::string> phases;
  };
  std::vector<bool> present(map.phases.size());
  for (const std::int32_t phase : map.phase) {
    if (phase >= 0) present[phase] = true;
  }
  std::vector<Shared> keys;
  for (size_t number = 0; number < map.phases.size(); ++number) {
    if (!present[number]) continue;
    const PhaseInfo& phase = map.phases[number];
    const Symmetry symmetry = Symmetry::of(phase.structure);
    const std::string sector = draw_sector(symmetry, phase.structure);
    auto key = std::ranges::find(keys, sector, &Shared::sector);
    if (key == keys.end()) key = keys.insert(key, {sector, symmetry.laue_class(), {}});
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
      labels += svg_text(0, baseline, fmt::format("{} ({})", phase, symbol), "middle");
    }
    drawing.elements += fmt::format(R"svg(<g class="key" transform="translate({},{})">{}{}</g>)svg",
                                    x, y, keys[i].sector, labels);
    drawing.height = std::max(drawing.height, y + baseline + 10);
  }
  return drawing;
}

}  // namespace kikudex::report
