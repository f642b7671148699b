#include "stages/stack_run.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <limits>
#include "core/resources.hpp"

namespace kikudex {

namespace {

/// Links through which a batch goes without waiting for another.
struct Leg {
  std::span<const Chain::Link> links;
  size_t batch = 1;
  size_t batches_at_once = 1;
};

/// Throws InputError if there is no room even for one.
size_t batches_in_memory(std::span<const Chain::Link> links, size_t batch, double memory_bytes) {
  size_t fitting = std::numeric_limits<size_t>::max();
  for (const Chain::Link& link : links) {
    // An input, its copy and a working array; an output and its copy.
    const auto count = [&](const StackShape& stack) {
      const size_t images = std::min(batch, stack.count);
      return static_cast<double>(images) * static_cast<double>(stack.image.size());
    };
    const double bytes = sizeof(float) * (3 * count(link.in) + 2 * count(link.out));
    if (bytes > memory_bytes) {
      link.table.fail(fmt::format(
          "needs {:.3g} GiB to convert {} to {}, but only {:.3g} GiB are allowed; raise "
          "compute.memory_gib, or make the images smaller first",
          bytes / bytes_per_gib, extents_text(link.in.extents()), extents_text(link.out.extents()),
          memory_bytes / bytes_per_gib));
    }
    fitting = std::min(fitting, static_cast<size_t>(memory_bytes / bytes));
  }
  return fitting;
}

std::vector<Leg> plan_legs(const Chain& chain, double memory_bytes) {
  std::vector<Leg> legs;
  for (std::span<const Chain::Link> rest = chain.links(); !rest.empty();) {
    size_t length = 1;
    while (length < rest.size() && rest[length - 1].stage.scope == Scope::image &&
           rest[length].stage.scope != Scope::stack) {
      ++length;
    }
    const auto links = rest.first(length);
    const size_t count = links.front().in.count;
    const size_t batch = links.front().stage.scope == Scope::stack
                             ? count
                             : std::min(chain.batch_size(links), count);
    legs.push_back({links, batch, batches_in_memory(links, batch, memory_bytes)});
    rest = rest.subspan(length);
  }
  return legs;
}

void run_leg(const Chain& chain, const Leg& leg, const ArraySource& input, const ImageSink& sink,
             const Workers& workers) {
  Backend& backend = chain.state().backend;
  const StackShape in = leg.links.front().in;
  const bool summed = leg.links.back().stage.scope == Scope::summed;
  std::vector<double> total(summed ? leg.links.back().out.image.size() : 0);
  const size_t batches = divide_up(in.count, leg.batch);
  const size_t wave = std::min(leg.batches_at_once, 32 * workers.pool.size());
  workers.monitor.report({"images", 0, static_cast<double>(in.count)});
  for (size_t done = 0; done < batches; done += wave) {
    std::vector<std::vector<float>> parts(std::min(wave, batches - done));
    workers.pool.for_each(parts.size(), [&](size_t task) {
      workers.monitor.throw_if_stopped();
      const size_t first = (done + task) * leg.batch;
      std::vector<float> values(std::min(leg.batch, in.count - first) * in.image.size());
      input.read(first * in.image.size(), values);
      Buffer images = backend.upload(std::exchange(values, {}), in.image.plane);
      apply_links(leg.links, {backend, chain.weights(), first}, images);
      if (summed) {
        parts[task] = backend.download(images);
      } else {
        sink(first, backend.download(images));
      }
    });
    for (const std::vector<float>& part : parts) {
      for (size_t i = 0; i < part.size(); ++i) total[i] += part[i];
    }
    const size_t images = std::min((done + wave) * leg.batch, in.count);
    workers.monitor.report({"images", static_cast<double>(images), static_cast<double>(in.count)});
  }
  if (summed) sink(0, std::vector<float>(total.begin(), total.end()));
}

}  // namespace

void run_stack(const Chain& chain, const ArraySource& input, const ImageSink& sink,
               const Workers& workers) {
  const std::vector<Leg> legs = plan_legs(chain, workers.memory_bytes);
  ArraySource source = input;
  for (size_t i = 0; i + 1 < legs.size(); ++i) {
    const StackShape out = legs[i].links.back().out;
    Tensor held{out.extents(), std::vector<float>(out.count * out.image.size())};
    const ImageSink hold = [&](size_t first, std::span<const float> values) {
      std::ranges::copy(values, &held.values[first * out.image.size()]);
    };
    run_leg(chain, legs[i], source, hold, workers);
    source = ArraySource::holding(std::move(held));
  }
  run_leg(chain, legs.back(), source, sink, workers);
}

}  // namespace kikudex
