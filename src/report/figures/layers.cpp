#include "report/figures/layers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include "core/quantile.hpp"
#include "crystal/hand.hpp"
#include "crystal/ipf_key.hpp"
#include "report/figures/key_drawing.hpp"
#include "report/markup.hpp"
#include "scan/columns.hpp"

namespace kikudex::report {

namespace {

constexpr Colour black{0, 0, 0, 255};

bool any_finite(std::span<const float> values) {
  return std::ranges::any_of(values, [](float value) { return std::isfinite(value); });
}

/// Each phase's IPF map along z, with all other points in light grey.
void add_single_phases(std::vector<Layer>& layers, const StoredRun& run) {
  if (run.map.phases.size() < 2) return;
  const Layer all = ipf_layer(run, 2);
  for (const size_t phase : run.found_phases()) {
    const auto colour = [&run, phase, of_all = all.colour](size_t point) {
      return std::cmp_equal(run.map.phase[point], phase) ? of_all(point) : greys(0.85);
    };
    layers.push_back({{Section::orientation, fmt::format("ipf_z_phase_{}", phase),
                       "IPF z: " + run.map.phases[phase].name,
                       all.heading.caption + " Points of other phases, or of none, are grey."},
                      colour,
                      PhaseKeys{{phase}}});
  }
}

/// no_point for what is negative or NaN.
size_t as_index(float value) {
  return value >= 0 && value < 4e9F ? static_cast<size_t>(value) : no_point;
}

Colour status_colour(size_t status) {
  if (static_cast<Status>(status) == Status::unknown_phase) return {255, 0, 255, 255};
  return greys(0.45 * static_cast<double>(std::max<size_t>(status, 1) - 1));
}

Layer phase_layer(const StoredRun& run) {
  const auto colour = [&map = run.map, &status = run.map.columns.at("status")](size_t point) {
    return map.phase[point] >= 0 ? phase_colour(map.phase[point])
                                 : status_colour(as_index(status[point]));
  };
  return {{Section::microstructure, "phase", "Phase",
           "The phase of each point, or the reason why it has none."},
          colour,
          phase_categories(run)};
}

Layer source_layer(const std::vector<float>& source) {
  static constexpr auto colours = std::to_array<Colour>(
      {{213, 94, 0, 255}, {190, 214, 232, 255}, {0, 90, 160, 255}, {0, 158, 115, 255}});
  std::vector<Category> categories;
  for (size_t i = 0; i < source_names.size(); ++i) {
    const auto points = static_cast<size_t>(std::ranges::count(source, i, as_index));
    if (points > 0) categories.push_back({std::string(source_names[i]), colours.at(i), points});
  }
  const auto colour = [&source](size_t point) {
    return as_index(source[point]) < colours.size() ? colours[as_index(source[point])] : Colour{};
  };
  return {
      {Section::quality, "source", "Source", "The step of the search that found the orientation."},
      colour,
      categories};
}

Layer grain_layer(const MapGrains& grains) {
  const auto colour = [&grains](size_t point) {
    const double id = grains.of_point[point];
    if (id < 0) return black;
    // Irrational steps give unlike colours to grains with close numbers, which are often
    // neighbours.
    const auto part = [&](double stride) { return 0.3 + 0.65 * std::fmod((id + 1) * stride, 1.0); };
    return opaque({part(0.8191725), part(0.6710436), part(0.5497005)});
  };
  return {{Section::microstructure, "grain_id", "Grains",
           fmt::format("Each grain has an arbitrary colour. Neighbouring points are in one grain "
                       "if they have the same phase and differ by less than {:g}°.",
                       grains.threshold_deg)},
          colour,
          {}};
}

Layer scale_layer(Heading heading, const Scale& scale) {
  const auto colour = [scale](size_t point) {
    const float value = scale.values[point];
    return std::isfinite(value) ? scale.palette(scale.histogram.place_of(value)) : Colour{};
  };
  return {std::move(heading), colour, scale};
}

Layer quantity_layer(const Column& quantity, std::span<const float> values) {
  const std::string title(quantity.title);
  const bool is_detector = quantity.kind == Column::detector;
  const bool is_grey =
      is_detector || quantity.name == "image_quality" || quantity.name == "band_contrast";
  const Section section = is_detector                  ? Section::detectors
                          : quantity.name == "kam_deg" ? Section::microstructure
                                                       : Section::quality;
  return scale_layer(
      {section, std::string(quantity.name), title, std::string(quantity.description) + "."},
      {Histogram(values),
       quantity.unit == "1" ? title : fmt::format("{} ({})", title, unit_sign(quantity.unit)),
       is_grey ? greys : viridis, values});
}

void add_polarity(std::vector<Layer>& layers, const StoredRun& run) {
  const OrientationMap& map = run.map;
  std::vector<std::optional<PolarDirection>> directions(map.phases.size());
  std::vector<std::string> names;
  for (const size_t phase : run.found_phases()) {
    const Structure& structure = map.phases[phase].structure;
    if (const auto& polar = directions[phase] = PolarDirection::of(structure))
      names.push_back(fmt::format("{} of {}", direction_name(polar->direction(), structure),
                                  map.phases[phase].name));
  }
  if (names.empty()) return;
  const auto values = std::make_shared<std::vector<float>>(map.size(), not_computed);
  for (size_t point = 0; point < map.size(); ++point) {
    if (map.phase[point] < 0) continue;
    if (const auto& polar = directions[map.phase[point]])
      (*values)[point] =
          static_cast<float>(polar->polarity(rotate(unpack(map.angles[point]).q, identity3[2])));
  }
  layers.push_back(scale_layer(
      {Section::orientation, "polarity", "Polarity",
       fmt::format(
           "The value is 1 where the polar direction points out of the surface, and −1 where it "
           "points into it. The polar direction is {}. "
           "The two polarities give very similar patterns, so check the orientation margin.",
           fmt::join(names, ", and "))},
      {Histogram(*values, -1, 1, 0.5), "Polarity", blue_to_red, *values, values}));
}

}  // namespace

Histogram::Histogram(std::span<const float> values) {
  const double least = quantile(values, 0.005), most = quantile(values, 0.995);
  tick = round_step(std::max({most - least, 1e-3 * std::abs(most), 1e-3}) / 2.5);
  const double fine = tick / 2;
  low = std::floor(least / fine) * fine;
  high = std::max(std::ceil(most / fine) * fine, low + 2 * tick);
  *this = Histogram(values, low, high, tick);
}

Histogram::Histogram(std::span<const float> values, double lowest, double highest, double step)
    : low(lowest), high(highest), tick(step) {
  double total = 0;
  for (const float value : values) {
    if (!std::isfinite(value)) continue;
    shares[std::min(static_cast<size_t>(place_of(value) * bins), bins - 1)] += 1;
    total += 1;
  }
  for (double& share : shares) share /= total;
}

double Histogram::place_of(double value) const {
  return std::clamp((value - low) / (high - low), 0.0, 1.0);
}

Matrix<Colour> Layer::draw(const Matrix<size_t>& points) const {
  Matrix<Colour> image(points.shape());
  std::ranges::transform(points.values(), image.values().begin(), [&](size_t point) {
    return point == no_point ? Colour{} : colour(point);
  });
  return image;
}

Layer ipf_layer(const StoredRun& run, size_t axis) {
  const auto keys = std::make_shared<std::vector<IpfKey>>();
  for (const PhaseInfo& phase : run.map.phases) keys->emplace_back(Symmetry::of(phase.structure));
  // In the order of MapAxes.
  constexpr std::array x_directions{"down", "up", "right", "left"};
  constexpr std::array y_directions{"right", "left", "up", "down"};
  const auto axes = static_cast<size_t>(run.map_axes());
  const std::array<std::string, 3> meanings{
      fmt::format("sample x (RD), which points {} on the map", x_directions.at(axes)),
      fmt::format("sample y (TD), which points {} on the map", y_directions.at(axes)),
      "sample z (ND), the normal of the surface"};
  const auto colour = [&map = run.map, keys, axis](size_t point) {
    if (map.phase[point] < 0) return black;
    return opaque((*keys)[map.phase[point]].colour(unpack(map.angles[point]), identity3[axis]));
  };
  return {
      {Section::orientation, fmt::format("ipf_{}", "xyz"[axis]), fmt::format("IPF {}", "xyz"[axis]),
       fmt::format("The colour shows the crystal direction along {}.", meanings.at(axis))},
      colour,
      PhaseKeys{run.found_phases()},
      Overlay::on_colours};
}

std::vector<Category> phase_categories(const StoredRun& run) {
  std::vector<Category> categories;
  categories.reserve(run.map.phases.size() + status_names.size());
  for (size_t phase = 0; phase < run.map.phases.size(); ++phase)
    categories.push_back(
        {run.map.phases[phase].name, phase_colour(phase), run.phase_counts[phase]});
  for (size_t status = 1; status < status_names.size(); ++status) {
    if (run.status_counts[status] > 0)
      categories.push_back(
          {std::string(status_names[status]), status_colour(status), run.status_counts[status]});
  }
  return categories;
}

std::vector<Layer> make_layers(const StoredRun& run) {
  std::vector<Layer> layers{ipf_layer(run, 2), ipf_layer(run, 0), ipf_layer(run, 1)};
  add_single_phases(layers, run);
  add_polarity(layers, run);
  layers.push_back(phase_layer(run));
  if (!run.grains.grains.empty()) layers.push_back(grain_layer(run.grains));
  // Results of version 0.1.0 have no band contrast, and the image quality stands in for it.
  bool has_contrast = false;
  for (const Column& quantity : result_columns) {
    const std::vector<float>* values = run.map.column(std::string(quantity.name));
    if (values == nullptr ||
        (quantity.kind != Column::mapped && quantity.kind != Column::detector) ||
        !any_finite(*values))
      continue;
    layers.push_back(quantity_layer(quantity, *values));
    if ((quantity.name == "band_contrast" || quantity.name == "image_quality") &&
        !std::exchange(has_contrast, true))
      layers.back().overlay = Overlay::on_greys;
  }
  if (const std::vector<float>* source = run.map.column("source"))
    layers.push_back(source_layer(*source));
  return layers;
}

}  // namespace kikudex::report
