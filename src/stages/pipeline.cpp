#include "stages/pipeline.hpp"

#include <fmt/format.h>
#include "core/text.hpp"
#include "stages/chain.hpp"

namespace kikudex {

Pipeline::Pipeline(Parameters& stages, StageContext context)
    : chain_(std::make_shared<Chain>(ChainState{context.backend,
                                                {0, {1, context.shape}},
                                                std::move(context.files),
                                                std::move(context.static_background),
                                                std::nullopt,
                                                1,
                                                std::move(context.mask)})) {
  for (Parameters& table : stages.tables()) {
    const ImageShape before = chain_->output().image;
    const size_t binning_before = binning();
    // The first nlpar stage never reaches the pipeline, since it needs the map.
    if (lower_case(trim_blanks(table.optional_text("stage"))) == "nlpar")
      table.fail("is a second nlpar stage; list it once, and raise its radius to average more");
    chain_->add(table);
    boundaries_.push_back({chain_->links().size(), chain_->state().binning});
    const std::string& name = table.get("stage").text();
    if (name != "bin" && (chain_->output().image != before || binning() != binning_before)) {
      table.fail(fmt::format(
          "({}) changes patterns of {} to {}, but here only a 'bin' stage may change their size",
          name, to_string(before), to_string(chain_->output().image)));
    }
  }
}

Shape Pipeline::input_shape() const { return chain_->input().image.plane; }
Shape Pipeline::output_shape() const { return chain_->output().image.plane; }

const std::vector<std::filesystem::path>& Pipeline::files() const {
  return chain_->state().files_read;
}

void Pipeline::apply(Backend& backend, Buffer& images) const {
  if (images.count() == 0) {
    images.reshape(output_shape());
  } else {
    apply_part(backend, images, 0, stage_count());
  }
}

void Pipeline::apply_part(Backend& backend, Buffer& images, size_t first, size_t end) const {
  const size_t first_link = boundaries_.at(first).link;
  apply_links(chain_->links().subspan(first_link, boundaries_.at(end).link - first_link),
              {backend, chain_->weights()}, images);
}

Pipeline::Binned Pipeline::for_binned(size_t factor) const {
  std::vector<Stage> stages;
  for (const Chain::Link& link : chain_->links()) {
    if (!link.stage.for_binned) return {};
    stages.push_back(link.stage.for_binned(factor));
  }
  return [stages = std::move(stages)](Backend& backend, Buffer& images) {
    for (const Stage& stage : stages) stage.forward({backend, {}}, images);
  };
}

void Pipeline::apply_to_simulated(Backend& backend, Buffer& images) const {
  for (const Chain::Link& link : chain_->links()) {
    if (link.stage.effect_on_simulated.empty()) continue;
    link.stage.forward({backend, chain_->weights()}, images);
  }
}

std::string Pipeline::effect_on_simulated() const {
  std::string all;
  for (const Chain::Link& link : chain_->links()) all += link.stage.effect_on_simulated;
  return all;
}

Parameters default_preprocessing(bool has_static_background, std::optional<double> sigma) {
  Parameters stages{Parameters::List{}};
  const auto add = [&](const char* name) -> Parameters& {
    Parameters& table = stages.append(Parameters());
    table.get("stage", name);
    return table;
  };
  if (has_static_background) add("static_background");
  // Outliers are clipped twice: a strong one would spread in the blur, and a weak one stands out
  // only after the background is removed.
  add("clip_outliers");
  if (Parameters& dynamic = add("dynamic_background"); sigma) dynamic.get("sigma", *sigma);
  add("clip_outliers");
  return stages;
}

}  // namespace kikudex
