#include "stages/pipeline.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace kikudex {
namespace {

struct StageKind {
  std::string_view name;
  std::unique_ptr<Stage> (*make)(Parameters&, StageContext&);
};

constexpr auto stage_kinds = std::to_array<StageKind>({
    {"static_background", make_static_background},
    {"dynamic_background", make_dynamic_background},
    {"high_pass", make_high_pass},
    {"equalize", make_equalize},
    {"bin", make_bin},
    {"negate", make_negate},
});

}  // namespace

Pipeline::Pipeline(Parameters& stages, StageContext context) : input_shape_(context.shape) {
  std::array<std::string_view, stage_kinds.size()> names;
  std::ranges::transform(stage_kinds, names.begin(), &StageKind::name);
  for (Parameters& table : stages.tables()) {
    Parameters& name = table.require("stage", "name it, as in stage = \"dynamic_background\"");
    stages_.push_back(stage_kinds[name.choice(names)].make(table, context));
  }
  output_shape_ = context.shape;
  binning_ = context.binning;
}

void Pipeline::apply(Backend& backend, Buffer& images) const {
  for (const auto& stage : stages_) stage->apply(backend, images);
}

void Pipeline::apply_to_simulated(Backend& backend, Buffer& images) const {
  for (const auto& stage : stages_) {
    if (!stage->effect_on_simulated().empty()) stage->apply(backend, images);
  }
}

std::string Pipeline::effect_on_simulated() const {
  std::string all;
  for (const auto& stage : stages_) all += stage->effect_on_simulated();
  return all;
}

Parameters default_preprocessing(bool has_static_background) {
  Parameters stages{Parameters::List{}};
  if (has_static_background) stages.append(Parameters()).get("stage", "static_background");
  stages.append(Parameters()).get("stage", "dynamic_background");
  return stages;
}

}  // namespace kikudex
