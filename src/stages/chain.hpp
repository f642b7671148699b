#pragma once

#include <span>
#include <vector>
#include "stages/stage.hpp"

namespace kikudex {

/// Stages in a row, with the arrays that they work with.
class Chain {
 public:
  struct Link {
    Stage stage;
    StackShape in;
    StackShape out;
    Parameters table;  ///< With its defaults filled in.
  };

  /// Replaces the output of the last stage by the gradient of the loss.
  using Loss = std::function<void(Buffer&)>;

  /// Of no stages.
  explicit Chain(ChainState start) : state_(std::move(start)), input_(state_.stack) {}
  /// From a list of tables.
  Chain(Parameters& stages, ChainState start);

  /// Throws InputError if the table is wrong or does not fit. A network adds all its stages.
  void add(Parameters& table);

  const StackShape& input() const { return input_; }
  const StackShape& output() const { return state_.stack; }
  const ChainState& state() const { return state_; }
  std::span<const Link> links() const { return links_; }
  /// On the back end, by their slots.
  std::span<const Buffer> weights() const { return weights_; }

  /// How many images make a good batch for these links. Only shapes and the back end decide.
  size_t batch_size(std::span<const Link> links) const;

  /// The place of the first link that has weights to learn, or the number of links.
  size_t first_learner() const;

  /// Goes forward, and back as far as link `start`. The images become the gradient of that link's
  /// input. Returns the gradients of the weights that learn, by their slots.
  std::vector<Buffer> differentiate(const Pass& pass, Buffer& images, size_t start,
                                    const Loss& loss) const;

 private:
  void add_link(const StageKind& kind, Parameters& table);

  ChainState state_;
  StackShape input_;
  std::vector<Link> links_;
  std::vector<Buffer> weights_;
};

void apply_links(std::span<const Chain::Link> links, const Pass& pass, Buffer& images);

/// The most values that an image has on its way through the links; at least 1.
size_t widest_image(std::span<const Chain::Link> links);

}  // namespace kikudex
