#include "stages/learning/search_space.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include "stages/catalogue.hpp"

namespace kikudex {

namespace {

bool takes_whole_numbers(const StageKind& kind, std::string_view name) {
  return std::ranges::any_of(kind.keys, [&](const StageKey& key) {
    return key.name == name && std::holds_alternative<std::int64_t>(key.fallback.value_or(0.0));
  });
}

bool same_shapes(const Chain& a, const Chain& b) {
  const auto shape = [](const Weight& weight) { return weight.tensor.shape; };
  return a.output().image == b.output().image &&
         std::ranges::equal(a.state().weights, b.state().weights, {}, shape, shape);
}

}  // namespace

double SearchSpace::Range::at(float gene) const {
  const double value = std::lerp(from, to, std::erfc(-gene / std::numbers::sqrt2) / 2);
  return whole ? std::round(value) : value;
}

SearchSpace::SearchSpace(const Parameters& stages, ChainState start)
    : stages_(stages), start_(std::move(start)) {
  size_t position = 0;
  for (Parameters& table : stages_.tables()) {
    const StageKind& kind = checked_kind(table);
    for (Parameters& value : table.children()) {
      if (!value.is_table() || (value.find("from") == nullptr && value.find("to") == nullptr))
        continue;
      value.allow_only({"from", "to"});
      const auto end = [&](std::string_view key) {
        return value.require(key, "write { from = 0.5, to = 3 }").number(-1e30, 1e30);
      };
      ranges_.push_back(
          {position, value, end("from"), end("to"), takes_whole_numbers(kind, value.key())});
    }
    ++position;
  }
  middle_ = build(Genome(ranges_.size()));
  for (size_t i = 0; i < 2 * ranges_.size(); ++i) {
    Genome genome(ranges_.size());
    genome[i / 2] = i % 2 == 0 ? -40 : 40;
    if (!same_shapes(*build(genome), *middle_)) {
      ranges_[i / 2].given.fail(
          "changes the shape of the output or of weights; give it one value instead of a range");
    }
  }
}

size_t SearchSpace::genes() const {
  size_t count = ranges_.size();
  for (const Weight& weight : middle_->state().weights) {
    if (weight.rate > 0) count += weight.tensor.values.size();
  }
  return count;
}

std::shared_ptr<const Chain> SearchSpace::build(const Genome& genome) const {
  Parameters stages = stages_;
  for (size_t i = 0; i < ranges_.size(); ++i) {
    Parameters& table = stages.get(std::to_string(ranges_[i].stage));
    table.set(ranges_[i].given.key(), Parameters(ranges_[i].at(genome[i])));
  }
  return std::make_shared<const Chain>(stages, start_);
}

std::shared_ptr<const Chain> SearchSpace::chain_of(const Genome& genome) const {
  if (ranges_.empty()) return middle_;
  std::shared_ptr<const Chain> chain = build(genome);
  if (!same_shapes(*chain, *middle_))
    ranges_[0].given.fail("or another range changes a shape; give it one value");
  return chain;
}

std::vector<Weight> SearchSpace::weights_of(const Genome& genome, const Chain& chain) const {
  std::vector<Weight> weights = chain.state().weights;
  size_t gene = ranges_.size();
  for (Weight& weight : weights) {
    if (weight.rate == 0) continue;
    std::vector<float>& values = weight.tensor.values;
    const double energy = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
    const double size = energy > 0 ? std::sqrt(energy / static_cast<double>(values.size())) : 1;
    for (float& value : values) value += static_cast<float>(weight.rate * size * genome[gene++]);
  }
  return weights;
}

std::vector<std::string> SearchSpace::settings_of(const Genome& genome) const {
  std::vector<std::string> lines(ranges_.size());
  for (size_t i = 0; i < lines.size(); ++i) {
    lines[i] = fmt::format("stages.{}.{} = {:.4g}", ranges_[i].stage, ranges_[i].given.key(),
                           ranges_[i].at(genome[i]));
  }
  return lines;
}

}  // namespace kikudex
