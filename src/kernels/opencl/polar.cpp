#include "kernels/opencl/polar.hpp"

#include <algorithm>

#include "kernels/best_matches.hpp"

namespace kikudex::opencl {
namespace {

static_assert(sizeof(RingTransform::Tap) == 12, "polar.cl has the same struct");

/// What a Fourier transform of one size needs.
struct Waves {
  Waves(Work& work, size_t size, std::span<const std::uint32_t> first_terms)
      : roots(work.send(roots_of_unity(size))),
        reversed(work.send(reversed_bits(size))),
        first_term(work.send(first_terms)) {}

  Memory roots, reversed, first_term;
};

struct DeviceTransform {
  Waves waves;
  Memory taps, first_tap, weights;
};

struct DeviceTable {
  Waves waves;
  Memory coefficients, scales, phases;
};

std::shared_ptr<const DeviceTable> on_device(Session& session, const SharedTable& table) {
  return session.resident<DeviceTable>(table, [&](Work& work) {
    return DeviceTable{{work, table->angles, table->first_term},
                       work.send(table->coefficients->values()),
                       work.send(table->scales.values()),
                       work.send(table->phases.values())};
  });
}

/// A GPU scores a slice of the directions at a time, and then merges those into the best matches.
void search_in_slices(Work& work, const Session& session, const PolarTable& table,
                      const DeviceTable& held, const Memory& coefficients, const Memory& rows,
                      Shape kept, const Memory& best) {
  const size_t most_columns = std::min(work.tiling().slice.columns, table.directions());
  // A compute unit gets at most 1 GFLOP in a launch, so no watchdog stops it.
  const size_t flops = most_columns * (8 * table.terms() + 2 * table.angles * table.harmonics());
  const size_t most_rows =
      std::clamp<size_t>(std::min(session.compute_units() * 1'000'000'000 / flops,
                                  session.batch_bytes() / (most_columns * sizeof(Match))),
                         1, kept.rows);
  const Memory scores = work.allocate<float>(most_rows * most_columns);
  const Memory indices = work.allocate<cl_int>(most_rows * most_columns);
  for (size_t row = 0; row < kept.rows; row += most_rows) {
    const size_t count = std::min(most_rows, kept.rows - row);
    for (size_t first = 0; first < table.directions(); first += most_columns) {
      const size_t columns = std::min(most_columns, table.directions() - first);
      work.for_each(count * divide_up(columns, Tiling::directions_at_once), "search_directions",
                    held.coefficients, held.scales, first, columns, table.angles,
                    held.waves.first_term, table.harmonics(), held.waves.roots, coefficients, rows,
                    row, scores, indices);
      work.for_each(count, "keep_best", scores, indices, columns, columns, kept.columns, best, row);
    }
  }
}

}  // namespace

std::vector<cl_uint2> narrowed(std::span<const RowPair> pairs) {
  std::vector<cl_uint2> numbers(pairs.size());
  std::ranges::transform(pairs, numbers.begin(), [](const RowPair& pair) {
    return cl_uint2{{static_cast<cl_uint>(pair.first), static_cast<cl_uint>(pair.second)}};
  });
  return numbers;
}

void expand_rings(Session& session, const SharedTransform& transform, const Memory& rows,
                  RowRange range, const Memory& coefficients) {
  const RingTransform& own = *transform;
  const auto held = session.resident<DeviceTransform>(transform, [&](Work& work) {
    return DeviceTransform{{work, own.ring_points, own.first_term},
                           work.send(own.taps),
                           work.send(own.first_tap),
                           work.send(own.weights.values())};
  });
  const size_t lanes = session.tiling().lanes;
  const size_t each = (lanes > 1 ? own.pixels : 0) + 2 * own.harmonics() * own.rings();
  const size_t most = round_up(
      std::min(divide_up(session.batch_bytes(), each * sizeof(float)), range.count), lanes);
  session.run([&](Work& work) {
    const Memory scratch = work.allocate<float>(most * each);
    for (size_t done = 0; done < range.count; done += most) {
      const size_t count = std::min(most, range.count - done);
      work.for_each(divide_up(count, lanes), "expand_rings", rows, range.first + done, count,
                    own.pixels, held->taps, held->first_tap, own.rings(), own.ring_points,
                    held->waves.first_term, own.harmonics(), held->weights, held->waves.roots,
                    held->waves.reversed, scratch, coefficients);
    }
  });
}

Matrix<Match> search_table(Session& session, const SharedTable& table, const Memory& coefficients,
                           std::span<const size_t> rows, size_t keep) {
  Matrix<Match> best({rows.size(), keep});
  if (rows.empty()) return best;
  const std::shared_ptr<const DeviceTable> held = on_device(session, table);
  const size_t lanes = session.tiling().lanes;
  session.run([&](Work& work) {
    const Memory own_rows = work.send(std::vector<cl_uint>(rows.begin(), rows.end()));
    const Memory own_best = work.send(best.values());
    if (lanes == 1) {
      search_in_slices(work, session, *table, *held, coefficients, own_rows, best.shape(),
                       own_best);
    } else {
      work.for_each(
          divide_up(rows.size(), lanes), "search_table", held->coefficients, held->scales,
          table->directions(), table->angles, held->waves.first_term, table->harmonics(),
          held->waves.roots, held->waves.reversed, coefficients, own_rows, rows.size(),
          work.allocate<float>(divide_up(rows.size(), lanes) * (lanes + 2) * 2 * table->terms()),
          keep, own_best);
    }
    work.read(own_best, best.values());
  });
  rank_matches(best);
  return best;
}

std::vector<float> score_entries(Session& session, const SharedTable& table,
                                 const Memory& coefficients, std::span<const RowPair> entries) {
  const std::shared_ptr<const DeviceTable> held = on_device(session, table);
  std::vector<float> scores(entries.size());
  session.run([&](Work& work) {
    const Memory own_scores = work.allocate<float>(entries.size());
    work.launch("score_entries", {1, entries.size()}, {1, work.tiling().plain_group},
                held->coefficients, held->scales, held->phases, table->terms(), table->angles,
                coefficients, work.send(narrowed(entries)), entries.size(), own_scores);
    work.read(own_scores, std::span(scores));
  });
  return scores;
}

}  // namespace kikudex::opencl
