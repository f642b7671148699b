#include "run/identity.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <map>
#include <sstream>
#include "core/hash.hpp"
#include "indexing/search/chance.hpp"
#include "indexing/search/search.hpp"
#include "io/files.hpp"
#include "io/maps/map_file.hpp"
#include "io/toml/file.hpp"
#include "run/phase_hand.hpp"

namespace kikudex {

namespace {

using IdentityLines = std::map<std::string, std::string>;

constexpr const char* search_key = "search version";
constexpr const char* hand_key = "the hand of a phase";
constexpr const char* default_stages_key = "preprocess";
constexpr const char* contents_ending = " contents";

template <class Values>
std::uint64_t hash_values(const Values& values, std::uint64_t seed) {
  return hash_bytes(std::as_bytes(std::span(values)), seed);
}

void add_contents(const std::string& name, std::uint64_t digest, IdentityLines& lines) {
  lines[name + contents_ending] = fmt::format("{:016x}", digest);
}

/// All that the scan and its metadata give which is not in the config's tree, and the fixed sample.
std::uint64_t scan_digest(const Workspace& work, const DigestedPatterns& patterns,
                          Monitor& monitor) {
  const ScanFile& scan = work.file;
  const Grid& grid = work.resolved.grid;
  const std::vector<std::vector<size_t>> sample = fixed_sample(grid);
  std::vector<std::uint64_t> parts(sample.size());
  work.device->pool.for_each(sample.size(), [&](size_t i) {
    monitor.throw_if_stopped();
    std::vector<size_t> points = sample[i];
    for (size_t k = 0; work.resolved.averaging && k < sample[i].size();
         ++k) {  // The decay is fitted to these.
      const Block own{grid.row_of(sample[i][k]), grid.column_of(sample[i][k]), {1, 1}};
      std::ranges::copy(grid.points_in(grown(own, 2, grid.shape())), std::back_inserter(points));
    }
    std::erase_if(points, [&](size_t point) { return grid.is_hole(point); });
    parts[i] = patterns.digest(points);
  });
  parts.insert(parts.end(), {scan.patterns->count(), static_cast<size_t>(scan.lattice),
                             hash_values(scan.point_pcs, 0),
                             hash_values(name_of(scan.map_axes.value_or(usual_map_axes)), 0)});
  if (scan.static_background) parts.push_back(hash_values(scan.static_background->values(), 0));
  std::uint64_t hash = hash_values(parts, 0);
  for (size_t point = 0; point < scan.holes.size(); ++point) {
    if (scan.holes[point]) hash = hash_values(std::array{point}, hash);
  }
  return hash;
}

/// Only its orientations count, since the file may hold a terabyte of patterns besides.
std::uint64_t start_digest(const Workspace& work, Monitor& monitor) {
  QuietMonitor quiet(monitor);
  const OrientationMap map =
      read_map(work.config().start, quiet, {work.file.group, std::vector<std::string>()});
  return hash_values(map.angles, hash_values(map.phase, 0));
}

void add_identity_lines(const Parameters& node, const std::string& name, const Monitor& monitor,
                        IdentityLines& lines) {
  constexpr std::array<std::string_view, 6> irrelevant{"compute",         "simulate",
                                                       "scan.name_order", "output.file",
                                                       "output.exports",  "output.sample_rotation"};
  if (std::ranges::count(irrelevant, name) > 0) return;
  if (node.is_table() ||
      (node.is_list() && !node.children().empty() && node.children().front().is_table())) {
    size_t position = 0;
    for (const Parameters& child : node.children()) {
      const std::string key = node.is_table() ? child.key() : std::to_string(position++);
      add_identity_lines(child, name.empty() ? key : fmt::format("{}.{}", name, key), monitor,
                         lines);
    }
    return;
  }
  const auto* text = std::get_if<std::string>(&node.value());
  std::error_code unknown;
  const bool is_input = text != nullptr && text->starts_with('/') && !name.ends_with("name") &&
                        !name.ends_with("dataset") && !name.ends_with("group") &&
                        std::filesystem::exists(*text, unknown);
  lines[name] = is_input ? "the file " + fingerprint(*text) : to_toml_value(node);
  constexpr std::array<std::string_view, 3> read_in_part{"scan.file", "scan.metadata",
                                                         "search.start"};
  if (is_input && std::ranges::count(read_in_part, name) == 0 &&
      std::filesystem::is_regular_file(*text, unknown))
    add_contents(name, digest_of_file(*text, monitor), lines);
}

IdentityLines split_identity(const std::string& identity) {
  IdentityLines lines;
  std::istringstream text(identity);
  for (std::string line; std::getline(text, line);) {
    if (const size_t equals = line.find(" = "); equals != std::string::npos)
      lines[line.substr(0, equals)] = line.substr(equals + 3);
  }
  return lines;
}

/// A stored identity and a new one, with the lines that can be compared.
std::array<IdentityLines, 2> comparable_lines(const std::string& stored,
                                              const std::string& identity) {
  std::array both{split_identity(stored), split_identity(identity)};
  auto& [before, now] = both;
  for (IdentityLines& lines : both) lines.erase(search_key);
  if (knows_contents(stored)) return both;
  // Version 0.1.0 lacked some keys, and had other defaults.
  std::erase_if(now, [](const auto& line) {
    const std::string& key = line.first;
    return key.ends_with(contents_ending) || key == "detector.fit_pc" || key == "search.check" ||
           key.ends_with(".masked");
  });
  if (!now.contains("scan.kv")) before.erase("scan.kv");
  if (now["detector.mask"] == R"("auto")") now["detector.mask"] = R"("none")";
  const auto is_other_stage = [](const auto& line) {
    return line.first.ends_with(".stage") && !line.second.ends_with("_background\"");
  };
  if (now.contains(default_stages_key) && std::ranges::none_of(before, is_other_stage)) {
    for (IdentityLines& lines : both)
      std::erase_if(lines,
                    [](const auto& line) { return line.first.starts_with(default_stages_key); });
  }
  return both;
}

}  // namespace

std::string run_identity(const Workspace& work, const DigestedPatterns& patterns,
                         Monitor& monitor) {
  constexpr size_t most_linked = 4;
  // A missing file must not be mistaken for a change of the config.
  for (const std::filesystem::path& input : work.config().inputs()) {
    if (std::error_code unknown; !input.empty() && !std::filesystem::exists(input, unknown))
      require_readable(input);
  }
  IdentityLines lines{{search_key, std::to_string(search_version)}};
  add_identity_lines(work.config().tree, "", monitor, lines);
  // The fit may change the default stages, but never stages that the config lists. So the two cases
  // are different runs, even with equal lists.
  if (work.resolved.has_default_stages) lines[default_stages_key] = "the default";
  add_contents("scan.file", scan_digest(work, patterns, monitor), lines);
  if (!work.config().start.empty())
    add_contents("search.start", start_digest(work, monitor), lines);
  if (!work.file.name_order.empty()) lines["scan.name_order"] = work.file.name_order;
  if (std::ranges::any_of(work.config().phases, has_corrected_hand)) lines[hand_key] = "corrected";
  const std::span<const std::filesystem::path> linked_files = work.file.linked_files;
  for (const std::filesystem::path& file :
       linked_files.first(std::min(linked_files.size(), most_linked))) {
    if (std::error_code unknown; std::filesystem::is_regular_file(file, unknown))
      lines["a further input"] += fingerprint(file) + ";";
  }
  std::string identity;
  for (const auto& [key, value] : lines) identity += fmt::format("{} = {}\n", key, value);
  return identity;
}

std::string library_identity() {
  return fmt::format("{} = {}\nthe caller = a program that uses the library\n", search_key,
                     search_version);
}

bool knows_contents(const std::string& identity) {
  return split_identity(identity).contains(search_key);
}

bool is_same_search(const std::string& stored, const std::string& identity) {
  return split_identity(stored)[search_key] == split_identity(identity)[search_key];
}

bool is_same_job(const std::string& stored, const std::string& identity) {
  const auto [before, now] = comparable_lines(stored, identity);
  return before == now;
}

bool repeats_stored_config(const std::string& stored, const Parameters& stored_config,
                           const std::string& identity, Monitor& monitor) {
  auto [before, now] = comparable_lines(stored, identity);
  IdentityLines fitted;
  add_identity_lines(stored_config, "", monitor, fitted);
  std::erase_if(before, [](const auto& line) {
    return line.first.starts_with(default_stages_key) && !line.first.ends_with(contents_ending);
  });
  for (const auto& [key, value] : fitted) {
    const bool is_fitted = key.starts_with("detector.") || key.starts_with(default_stages_key) ||
                           key == "scan.background" || key == "scan.kv";
    if (is_fitted && !key.ends_with(contents_ending)) before[key] = value;
  }
  for (IdentityLines* lines : {&before, &now})
    lines->erase(std::string("scan.file") + contents_ending);
  return before == now;
}

bool is_same_request(const std::string& stored, const std::string& identity) {
  std::array both = comparable_lines(stored, identity);
  for (const char* key : {hand_key, "a further input", "detector.tilt", "detector.azimuthal",
                          "detector.twist", "scan.kv", "scan.name_order", "scan.step_um"}) {
    for (IdentityLines& lines : both) {
      if (!knows_contents(stored)) lines.erase(key);
    }
  }
  return both[0] == both[1];
}

std::string identity_difference(const std::string& stored, const std::string& identity) {
  constexpr size_t most_named = 3;
  auto [before, now] = comparable_lines(stored, identity);
  for (const auto& [key, value] : before) now.try_emplace(key, "not set");
  std::vector<std::string> differences;
  for (const auto& [key, value] : now) {
    const std::string& old = before.try_emplace(key, "not set").first->second;
    if (old == value || differences.size() == most_named) continue;
    differences.push_back(key == hand_key
                              ? std::string("version 0.1.0 gave a phase the wrong handedness")
                          : key.ends_with(contents_ending)
                              ? fmt::format("the {} have changed", key)
                              : fmt::format("{} is {} there and {} here", key, old, value));
  }
  return fmt::format("{}", fmt::join(differences, ", "));
}

}  // namespace kikudex
