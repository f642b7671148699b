#include "report/page.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <utility>
#include "indexing/policy.hpp"
#include "io/vendors/pattern_centres.hpp"
#include "report/markup.hpp"
#include "run/pattern_views.hpp"
#include "scan/columns.hpp"

namespace kikudex::report {

namespace {

constexpr std::array example_titles{"Best", "Typical", "Worst"};
constexpr size_t widest_pattern = 256;

/// The result has one for each point if it varies over the map, or was refined.
std::optional<PatternCentre> stored_pc(const OrientationMap& map, size_t point) {
  Vector3 values{};
  for (size_t axis = 0; axis < pc_columns.size(); ++axis) {
    const std::vector<float>* column = map.column(pc_columns.at(axis));
    if (column == nullptr) return std::nullopt;
    values.at(axis) = (*column)[point];
  }
  const PatternCentre pc{values[0], values[1], values[2]};
  return is_plausible(pc) ? std::optional(pc) : std::nullopt;
}

/// In the order of the titles, or none.
std::vector<ViewRequest> choose_examples(const OrientationMap& map) {
  const std::vector<float>* scores = map.column("score");
  const std::vector<float>* phases = map.column("best_phase_id");
  std::vector<std::pair<float, size_t>> ranked;
  for (size_t i = 0; scores != nullptr && phases != nullptr && i < map.size(); ++i) {
    const float phase = (*phases)[i];
    if (std::isfinite((*scores)[i]) && phase >= 0 && phase < static_cast<float>(map.phases.size()))
      ranked.emplace_back((*scores)[i], i);
  }
  std::vector<ViewRequest> requests;
  if (ranked.empty()) return requests;
  for (const size_t rank : {ranked.size() - 1, ranked.size() / 2, size_t{0}}) {
    std::ranges::nth_element(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(rank));
    const size_t point = ranked[rank].second;
    requests.push_back({point, static_cast<size_t>((*phases)[point]), unpack(map.angles[point]),
                        stored_pc(map, point)});
  }
  return requests;
}

/// The point of an unknown phase whose pattern is most like its neighbours', and so inside a grain.
std::optional<ViewRequest> choose_unknown(const StoredRun& run) {
  const OrientationMap& map = run.map;
  const std::vector<float>*dots = map.column("adp"), *phases = map.column("best_phase_id");
  if (dots == nullptr || phases == nullptr ||
      static_cast<double>(run.status_counts[4]) <=
          policy::notable_unknown_share * static_cast<double>(map.size() - run.status_counts[3]))
    return std::nullopt;
  std::optional<size_t> best;
  const std::vector<float>& status = map.columns.at("status");
  for (size_t i = 0; i < map.size(); ++i) {
    const bool has_phase =
        (*phases)[i] >= 0 && (*phases)[i] < static_cast<float>(map.phases.size());
    if (static_cast<Status>(status[i]) == Status::unknown_phase && has_phase &&
        (!best || (*dots)[i] > (*dots)[*best]))
      best = i;
  }
  if (!best) return std::nullopt;
  return ViewRequest{*best, static_cast<size_t>((*phases)[*best]), unpack(map.angles[*best]),
                     stored_pc(map, *best)};
}

/// Binned, if it is larger than the page shows it.
Matrix<float> shrunk(const Matrix<float>& pattern) {
  const size_t factor = divide_up(std::max(pattern.rows(), pattern.columns()), widest_pattern);
  Matrix<float> binned({std::max<size_t>(pattern.rows() / factor, 1),
                        std::max<size_t>(pattern.columns() / factor, 1)});
  for (size_t r = 0; r < std::min(binned.rows() * factor, pattern.rows()); ++r) {
    for (size_t c = 0; c < std::min(binned.columns() * factor, pattern.columns()); ++c)
      binned(r / factor, c / factor) += pattern(r, c);
  }
  return binned;
}

std::string pattern_cell(const Matrix<float>& pattern, std::string_view kind) {
  if (pattern.values().empty()) return "<td>None, as a phase has no master pattern.</td>";
  return fmt::format(R"(<td><img alt="{} pattern" src="{}"></td>)", kind,
                     data_uri(in_grey(shrunk(pattern))));
}

std::string example_row(const OrientationMap& map, std::string_view title,
                        const ViewRequest& request, size_t place, const PatternViews& views) {
  return fmt::format(
      "<tr><th>{}<p>Row {}, column {}<br>{}<br>Score {:.3f}<br>{}</p></th>{}{}{}</tr>\n", title,
      map.grid.row_of(place), map.grid.column_of(place), escaped(map.phases[request.phase].name),
      map.columns.at("score")[request.point],
      status_names.at(static_cast<size_t>(map.columns.at("status")[request.point])),
      pattern_cell(views.raw, "Measured"), pattern_cell(views.processed, "Processed"),
      pattern_cell(views.simulated, "Simulated"));
}

std::string patterns_table(const std::string& rows) {
  return fmt::format(
      "<table class=\"patterns\">"
      "<tr><td></td><th>Measured</th><th>Processed</th><th>Simulated</th></tr>\n{}</table>",
      rows);
}

}  // namespace

Examples draw_examples(const StoredRun& run, Monitor& monitor) {
  std::vector<ViewRequest> requests = choose_examples(run.map);
  if (requests.empty()) return {"<p>No point has a usable pattern.</p>", ""};
  const std::optional<ViewRequest> unknown = choose_unknown(run);
  if (unknown) requests.push_back(*unknown);
  std::vector<PatternViews> views;
  try {
    views = view_stored_patterns(run.path, requests, monitor);
  } catch (const InputError& error) {
    monitor.note(fmt::format("the report shows no patterns: {}", error.what()));
    return {fmt::format("<p>The patterns are left out: {}</p>", escaped(error.what())), ""};
  }
  const std::vector<size_t> places = run.map.grid.points_in(run.map.region);
  const auto row = [&](std::string_view title, size_t i) {
    return example_row(run.map, title, requests[i], places[requests[i].point], views[i]);
  };
  std::string rows;
  for (size_t i = 0; i < example_titles.size(); ++i) rows += row(example_titles.at(i), i);
  return {
      "<p>These are the points with the highest, the median and the lowest score. The simulated "
      "bands should lie on the measured ones, out to the edges.</p>\n" +
          patterns_table(rows),
      unknown ? patterns_table(row("Unknown phase, and the best guess", requests.size() - 1)) : ""};
}

}  // namespace kikudex::report
