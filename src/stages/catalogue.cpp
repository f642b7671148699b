#include "stages/catalogue.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <iterator>

namespace kikudex {

// Each file of stages defines one of these.
#define KIKUDEX_STAGE_GROUPS(GROUP) \
  GROUP(background_stages)          \
  GROUP(pooling_stages)             \
  GROUP(equalize_stages)            \
  GROUP(pointwise_stages)           \
  GROUP(operand_stages)             \
  GROUP(convolution_stages)         \
  GROUP(dense_stages)               \
  GROUP(rearranging_stages)         \
  GROUP(summary_stages)             \
  GROUP(matching_stages)            \
  GROUP(orientation_stages)         \
  GROUP(scattered_stages)           \
  GROUP(montage_stages)

#define KIKUDEX_DECLARE(group) std::vector<StageKind> group();
KIKUDEX_STAGE_GROUPS(KIKUDEX_DECLARE)

namespace {

/// The indexer takes this stage out of the list, since it works across the map.
Stage refuse_nlpar(StageSetup& setup) {
  setup.table.fail("(nlpar) averages neighbours on a map, so it works only under [[preprocess]]");
}

std::vector<StageKind> collect_kinds() {
  std::vector<StageKind> kinds;
#define KIKUDEX_APPEND(group) std::ranges::move(group(), std::back_inserter(kinds));
  KIKUDEX_STAGE_GROUPS(KIKUDEX_APPEND)
  kinds.push_back({"nlpar",
                   "Averages each pattern with similar patterns nearby; only under [[preprocess]]",
                   {{"radius", "in map steps", 3}, {"decay", "default: chosen from the data"}},
                   refuse_nlpar});
  // A Chain puts the network's own stages in its place.
  kinds.push_back({"network",
                   "The stages that `kikudex train` saved, with their weights",
                   {required_key("file", "the output.file of the training")},
                   nullptr});
  return kinds;
}

std::string default_text(const StageKey& key) {
  if (!key.fallback) return key.required ? "; required" : "";
  return std::visit(
      []<class T>(const T& value) -> std::string {
        if constexpr (std::is_same_v<T, std::string>) return "; default: \"" + value + "\"";
        if constexpr (std::is_arithmetic_v<T>) return fmt::format("; default: {}", value);
        return "";
      },
      *key.fallback);
}

}  // namespace

const std::vector<StageKind>& stage_kinds() {
  static const std::vector<StageKind> kinds = collect_kinds();
  return kinds;
}

const StageKind& checked_kind(Parameters& table) {
  std::vector<std::string_view> names;
  std::ranges::transform(stage_kinds(), std::back_inserter(names), &StageKind::name);
  Parameters& name = table.require("stage", "name it, as in stage = \"dynamic_background\"");
  const StageKind& kind = stage_kinds()[name.choice(names)];
  names = {"stage"};
  std::ranges::transform(kind.keys, std::back_inserter(names), &StageKey::name);
  table.allow_only(names);
  for (const StageKey& key : kind.keys) {
    if (key.required) table.require(key.name, fmt::format("give {}", key.meaning));
    if (key.fallback) table.get(key.name, *key.fallback);
  }
  return kind;
}

std::string describe_stages() {
  std::string text;
  for (const StageKind& kind : stage_kinds()) {
    text += fmt::format("{:<20}{}{}\n", kind.name, kind.summary,
                        kind.needs_whole_stack ? " [needs the whole stack at once]" : "");
    for (const StageKey& key : kind.keys) {
      text += fmt::format("    {:<18}{}{}\n", key.name, key.meaning, default_text(key));
    }
  }
  return text;
}

}  // namespace kikudex
