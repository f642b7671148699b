#include "indexing/preprocess/scan_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/resources.hpp"
#include "core/stopwatch.hpp"
#include "indexing/preprocess/averager.hpp"
#include "kernels/virtual_detectors.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {
namespace {

constexpr double program_bytes = 100e6;  // Code, libraries and what is too small to count.
constexpr double packing_bytes = 24e6;   // oneDNN's and the allocator's, for each thread.

/// One read for each run of consecutive points.
void read_points(const PatternSource& patterns, std::span<const size_t> points,
                 std::span<std::byte> stored, StepTimes& times) {
  const Timed timed(times.read);
  const size_t size = patterns.stored_bytes();
  for (size_t first = 0, end = 1; first < points.size(); first = end++) {
    while (end < points.size() && points[end] == points[end - 1] + 1) ++end;
    patterns.read_stored(points[first], stored.subspan(first * size, (end - first) * size));
  }
}

}  // namespace

ScanReader::ScanReader(const Engine& given_engine, const Scan& scan, SetUp given_set_up,
                       double other_bytes)
    : Scan(scan), engine(given_engine), set_up(std::move(given_set_up)), other_bytes_(other_bytes) {
  if (!set_up.averaging) return;
  averager = std::make_unique<Averager>(*this, *set_up.averaging);
  claim_memory(0);
}

ScanReader::~ScanReader() = default;

Buffer ScanReader::read(std::span<const size_t> points, size_t factor, const Mask& mask,
                        UsableFlags& usable, std::span<RawMeasures> measures) const {
  engine.monitor.throw_if_stopped();
  const size_t bytes = points.size() * patterns.stored_bytes();
  // Clearing it would cost as much as reading.
  const auto storage = std::make_unique_for_overwrite<float[]>(divide_up(bytes, sizeof(float)));
  const std::span stored(reinterpret_cast<std::byte*>(storage.get()), bytes);
  read_points(patterns, points, stored, engine.times);
  const Timed timed(engine.times.preprocess);
  for (size_t i = 0, size = patterns.stored_bytes(); i < measures.size(); ++i)
    measures[i].detectors =
        virtual_detectors(stored.subspan(i * size, size), patterns.kind(), patterns.shape());
  Buffer images = engine.backend.unpack(stored, patterns.kind(), patterns.shape(), factor);
  // This comes before the stages, because a saturated pattern is no longer constant once the static
  // background is removed.
  const UsableFlags screened = engine.backend.screen(images, mask);
  usable.insert(usable.end(), screened.begin(), screened.end());
  return images;
}

Buffer ScanReader::images(std::span<const size_t> points, size_t stages,
                          UsableFlags& usable) const {
  Buffer processed = read(points, 1, set_up.mask, usable);
  const Timed timed(engine.times.preprocess);
  set_up.pipeline.apply_part(engine.backend, processed, 0, stages);
  return processed;
}

UsableFlags ScanReader::write_rows(const RowFormat& format, std::span<const size_t> points,
                                   Buffer& rows, size_t first_row,
                                   std::span<RawMeasures> measures) const {
  UsableFlags usable;
  const size_t step = images_per_step(engine.backend, patterns.shape());
  const Mask& raw_mask = format.binned_stages ? format.mask : set_up.mask;
  for (size_t first = 0; first < points.size(); first += step) {
    const auto some = points.subspan(first, std::min(step, points.size() - first));
    Buffer processed = read(some, format.binned_stages ? format.total_binning : 1, raw_mask, usable,
                            measures.empty() ? measures : measures.subspan(first, some.size()));
    const std::vector<Brightness> raw =
        measures.empty() ? std::vector<Brightness>() : engine.backend.measure(processed, raw_mask);
    if (averager) {
      usable.resize(first);
      processed = averager->images(some, usable);
    }
    const Timed timed(engine.times.preprocess);
    if (format.binned_stages) {
      format.binned_stages(engine.backend, processed);
    } else {
      if (!averager) set_up.pipeline.apply(engine.backend, processed);
      if (format.binning > 1) processed = engine.backend.bin(processed, format.binning);
    }
    if (!measures.empty()) {
      const std::vector<Brightness> bands = engine.backend.measure(processed, format.mask);
      for (size_t i = 0; i < bands.size(); ++i)
        measures[first + i].contrast =
            bands[i].deviation / std::hypot(raw[i].mean, raw[i].deviation);
    }
    const UsableFlags varied =
        engine.backend.normalize(processed, format.mask, format.metric, rows, first_row + first);
    for (size_t i = 0; i < varied.size(); ++i) usable[first + i] &= varied[i];
  }
  return usable;
}

UnitRows ScanReader::rows(const RowFormat& format, std::span<const size_t> points) const {
  UnitRows result{engine.backend.allocate(points.size(), {1, format.mask.count()}), {}};
  result.usable = write_rows(format, points, result.rows, 0);
  return result;
}

double ScanReader::process_bytes(double bytes) const {
  const Shape raw = patterns.shape();
  const auto step_bytes =
      static_cast<double>(4 * images_per_step(engine.backend, raw) * raw.size() * sizeof(float));
  const size_t caches = patterns.cache_bytes() + (averager != nullptr ? averager->bytes() : 0);
  return bytes + other_bytes_ + program_bytes + engine.backend.costs().fixed_bytes +
         static_cast<double>(caches) +
         static_cast<double>(engine.pool.size()) * (packing_bytes + step_bytes);
}

double ScanReader::claim_memory(double bytes) const {
  const double needed = process_bytes(bytes);
  if (needed > engine.memory_bytes) {
    throw InputError(fmt::format(
        "this search needs {:.2f} GiB on {} threads, but compute.memory_gib allows {:.2f}; raise "
        "it, lower compute.threads, search.keep or search.cubochoric_steps, or add a 'bin' stage",
        std::ceil(100 * needed / bytes_per_gib) / 100, engine.pool.size(),
        engine.memory_bytes / bytes_per_gib));
  }
  return engine.memory_bytes - needed;
}

}  // namespace kikudex
