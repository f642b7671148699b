#include "stages/learning/training.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include "core/random.hpp"
#include "core/resources.hpp"
#include "stages/learning/search_space.hpp"
#include "stages/parts.hpp"

namespace kikudex {

namespace {

/// A few images, and what they should become.
struct Piece {
  Buffer input;
  Buffer target;
};

std::vector<Buffer> upload_weights(Backend& backend, const std::vector<Weight>& weights) {
  std::vector<Buffer> buffers;
  buffers.reserve(weights.size());
  for (const Weight& weight : weights) {
    buffers.push_back(backend.upload(weight.tensor.values, {1, weight.tensor.values.size()}));
  }
  return buffers;
}

class Trainer {
 public:
  Trainer(const SearchSpace& space, const TrainingData& training_data,
          const TrainingSettings& settings, const Workers& workers)
      : space_(space),
        training_data_(training_data),
        settings_(settings),
        workers_(workers),
        backend_(space.chain().state().backend),
        ops_(backend_.tensors()),
        count_(StackShape::of(training_data.input.extents).count) {
    std::vector<size_t> evenly(std::min(count_, 4 * settings.batch));
    for (size_t i = 0; i < evenly.size(); ++i) evenly[i] = i * count_ / evenly.size();
    sample_ = load(evenly);
  }

  Network descend() const {
    const Chain& chain = space_.chain();
    std::vector<Weight> weights = chain.state().weights;
    std::vector<Buffer> values = upload_weights(backend_, weights),
                        speeds = upload_weights(backend_, weights);
    for (Buffer& speed : speeds) ops_.map(speed, {Function::fill, 0});
    // The slope of the mean of squares.
    const auto scale =
        static_cast<float>(2 / static_cast<double>(settings_.batch * chain.output().image.size()));
    for (size_t step = 0; step < settings_.steps; ++step) {
      std::vector<Piece> pieces = batch_of(step);
      std::vector<std::vector<Buffer>> slopes(pieces.size());
      workers_.pool.for_each(pieces.size(), [&](size_t i) {
        slopes[i] = chain.differentiate(
            {backend_, values}, pieces[i].input, chain.first_learner(), [&](Buffer& output) {
              if (!std::isfinite(squared_error(output, pieces[i].target))) refuse_divergence(step);
            });
      });
      for (size_t slot = 0; slot < weights.size(); ++slot) {
        if (weights[slot].rate == 0) continue;
        ops_.map(speeds[slot], {Function::affine, static_cast<float>(settings_.momentum)});
        for (const std::vector<Buffer>& part : slopes)
          ops_.map(speeds[slot], {Function::add, scale}, {&part[slot]});
        ops_.map(values[slot],
                 {Function::add, -static_cast<float>(settings_.rate) * weights[slot].rate},
                 {&speeds[slot]});
      }
    }
    for (size_t slot = 0; slot < weights.size(); ++slot)
      weights[slot].tensor.values = backend_.download(values[slot]);
    return finish(chain, std::move(weights));
  }

  Network breed_best() const {
    const auto fitness = [&](const Genome& genome, const std::vector<Piece>& pieces) {
      const std::shared_ptr<const Chain> chain = space_.chain_of(genome);
      return -mean_error(*chain, space_.weights_of(genome, *chain), pieces);
    };
    const auto trials = [&](size_t generation) -> Fitness {
      return [&, pieces = std::make_shared<const std::vector<Piece>>(batch_of(generation))](
                 const Genome& genome) { return fitness(genome, *pieces); };
    };
    const Genome best =
        evolve(
            space_.genes(), {settings_.population, settings_.steps, settings_.rate, settings_.seed},
            trials, [&](const Genome& genome) { return fitness(genome, sample_); }, workers_.pool)
            .genome;
    const std::shared_ptr<const Chain> chain = space_.chain_of(best);
    Network network = finish(*chain, space_.weights_of(best, *chain));
    network.found = space_.settings_of(best);
    return network;
  }

 private:
  [[noreturn]] void refuse_divergence(size_t step) const {
    throw InputError(
        fmt::format("the error is no longer finite after {} steps; lower train.rate, or bring the "
                    "pixel values near 1 with a 'standardize' or 'scale' stage",
                    step));
  }

  Buffer read_images(const ArraySource& source, std::span<const size_t> numbers) const {
    const ImageShape image = StackShape::of(source.extents).image;
    Matrix<float> values({numbers.size(), image.size()});
    for (size_t i = 0; i < numbers.size(); ++i) {
      source.read(numbers[i] * image.size(), values.row(i));
      if (std::ranges::all_of(values.row(i), [](float value) { return std::isfinite(value); }))
        continue;
      throw InputError(
          fmt::format("image {} of the {} holds a value that is not finite; leave that image out",
                      numbers[i], &source == &training_data_.input ? "input" : "target"));
    }
    return backend_.upload(values.values(), image.plane);
  }

  std::vector<Piece> load(std::span<const size_t> numbers) const {
    const size_t size = space_.chain().batch_size(space_.chain().links());
    std::vector<Piece> pieces(divide_up(numbers.size(), size));
    workers_.pool.for_each(pieces.size(), [&](size_t i) {
      const auto own = numbers.subspan(i * size, std::min(size, numbers.size() - i * size));
      pieces[i] = {read_images(training_data_.input, own), read_images(training_data_.target, own)};
    });
    return pieces;
  }

  std::vector<Piece> batch_of(size_t step) const {
    workers_.monitor.throw_if_stopped();
    report(step);
    RandomStream random(settings_.seed, "training batch", step);
    std::vector<size_t> numbers(settings_.batch);
    for (size_t& number : numbers) number = random.next() % count_;
    return load(numbers);
  }

  void report(size_t done) const {
    workers_.monitor.report(
        {"steps", static_cast<double>(done), static_cast<double>(settings_.steps)});
  }

  /// Leaves the differences in `output`.
  double squared_error(Buffer& output, const Buffer& target) const {
    ops_.map(output, {Function::add, -1}, {&target});
    return backend_.download(dot_runs(ops_, output, output, output.size()))[0];
  }

  double mean_error(const Chain& chain, const std::vector<Weight>& weights,
                    const std::vector<Piece>& pieces) const {
    const std::vector<Buffer> values = upload_weights(backend_, weights);
    double sum = 0, count = 0;
    for (const Piece& piece : pieces) {
      Buffer images = ops_.copy(piece.input);
      apply_links(chain.links(), {backend_, values}, images);
      sum += squared_error(images, piece.target);
      count += static_cast<double>(images.size());
    }
    return sum / count;
  }

  Network finish(const Chain& chain, std::vector<Weight> weights) const {
    report(settings_.steps);
    Network network{{}, std::move(weights)};
    for (const Chain::Link& link : chain.links()) network.stages.push_back(link.table);
    network.first_error = mean_error(space_.chain(), space_.chain().state().weights, sample_);
    network.last_error = mean_error(chain, network.weights, sample_);
    if (!std::isfinite(network.last_error)) refuse_divergence(settings_.steps);
    return network;
  }

  const SearchSpace& space_;
  const TrainingData& training_data_;
  const TrainingSettings& settings_;
  const Workers& workers_;
  Backend& backend_;
  TensorOps& ops_;
  size_t count_;
  std::vector<Piece> sample_;
};

void check_descent(const SearchSpace& space) {
  if (const Parameters* range = space.first_range()) {
    range->fail("is a range, which only evolution searches; set train.method = \"evolution\"");
  }
  for (const Chain::Link& link : space.chain().links().subspan(space.chain().first_learner())) {
    if (link.stage.backward) continue;
    link.table.fail(
        "has no gradient; put it before the first stage that learns, or set train.method = "
        "\"evolution\"");
  }
}

/// Descent keeps what each stage made, for all images of a batch.
void check_memory(const Chain& chain, const TrainingSettings& settings, const Workers& workers,
                  const Parameters& stages) {
  double piece = 0;
  for (const Chain::Link& link : chain.links())
    piece += 2 * static_cast<double>(link.out.image.size());
  piece *= static_cast<double>(std::min(chain.batch_size(chain.links()), settings.batch) *
                               std::min(workers.pool.size(), settings.batch));
  const auto held = static_cast<double>(5 * settings.batch *
                                        (chain.input().image.size() + chain.output().image.size()));
  const double gib = sizeof(float) * (piece + held) / bytes_per_gib;
  if (gib * bytes_per_gib > workers.memory_bytes) {
    stages.fail(fmt::format(
        "need {:.3g} GiB to be trained; raise compute.memory_gib, or lower train.batch", gib));
  }
}

}  // namespace

TrainingSettings read_training(Parameters& table) {
  table.allow_only({"method", "steps", "rate", "momentum", "batch", "population", "seed"});
  TrainingSettings settings;
  settings.method = table.get("method", "descent").choice<TrainingMethod>({"descent", "evolution"});
  const bool descends = settings.method == TrainingMethod::descent;
  if (const Parameters* idle = table.find(descends ? "population" : "momentum")) {
    idle->fail("belongs to the other train.method; leave it out");
  }
  settings.steps = table.get("steps", 1000).whole_number(1, 1'000'000'000);
  settings.rate = table.get("rate", descends ? 0.01 : 0.1).number(0, 1e6);
  settings.batch = table.get("batch", 16).whole_number(1, 100'000);
  settings.seed = table.get("seed", 1).whole_number(0, size_t{1} << 53);
  if (descends) {
    settings.momentum = table.get("momentum", 0.0).number(0, 0.9999);
  } else {
    settings.population = table.get("population", 100).whole_number(10, 100'000);
  }
  return settings;
}

Network train(const Parameters& stages, ChainState start, const TrainingData& training_data,
              const TrainingSettings& settings, const Workers& workers,
              const std::function<void(const ChainState&)>& checked) {
  start.stack = {0, StackShape::of(training_data.input.extents).image};
  start.training_seed = settings.seed;
  const SearchSpace space(stages, std::move(start));
  if (space.genes() == 0) {
    stages.fail(
        "have nothing to learn; add a 'correlate' or 'dense' stage without weights, set learn = 1, "
        "or give a number as { from, to }");
  }
  const ImageShape made = space.chain().output().image,
                   wanted = StackShape::of(training_data.target.extents).image;
  if (made != wanted) {
    space.chain().links().back().table.fail(fmt::format(
        "makes images of {}, but those of the target are {}", to_string(made), to_string(wanted)));
  }
  const bool descends = settings.method == TrainingMethod::descent;
  if (descends) check_descent(space);
  check_memory(space.chain(), settings, workers, stages);
  checked(space.chain().state());
  const Trainer trainer(space, training_data, settings, workers);
  Network network = descends ? trainer.descend() : trainer.breed_best();
  if (!(network.last_error < network.first_error)) {
    workers.monitor.warn("training did not lower the error; try another train.rate");
  }
  return network;
}

}  // namespace kikudex
