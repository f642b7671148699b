#include <fmt/format.h>
#include <algorithm>
#include <utility>
#include "core/bytes.hpp"
#include "core/hash.hpp"
#include "core/progress_meter.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"
#include "io/files.hpp"
#include "jobs/exports.hpp"
#include "jobs/jobs.hpp"
#include "run/background_join.hpp"
#include "run/fit/fit_set_up.hpp"
#include "run/fit/voltage.hpp"
#include "run/identity.hpp"
#include "run/join.hpp"
#include "run/phase_loading.hpp"
#include "run/resumption.hpp"
#include "run/run_header.hpp"
#include "run/run_monitor.hpp"

namespace kikudex {

namespace {

/// One member's part in a run.
class IndexJob {
 public:
  IndexJob(const Workspace& work, std::filesystem::path output, const IndexOptions& options,
           RunMonitor& monitor, Team& team, PhaseStore& store)
      : work_(work),
        options_(options),
        team_(team),
        store_(store),
        output_(std::move(output)),
        monitor_(monitor),
        changes_(work, monitor),
        identity_(run_identity(work, changes_.patterns(), monitor)),
        progress_(output_, identity_),
        inputs_(work.inputs()),
        header_(planned_header(work)) {}

  IndexSummary run(const Stopwatch& stopwatch) {
    Resumption resumption;
    if (team_.leads()) {
      check_output(output_, true, inputs_);
      resumption = take_up(progress_, output_, identity_, changes_, options_, monitor_);
    }
    resumption = from_leader(std::vector{resumption}).at(0);
    const std::vector<char> warned =
        from_leader(std::vector(monitor_.warnings().begin(), monitor_.warnings().end()));
    monitor_.add_to_leader({warned.data(), warned.size()});
    IndexSummary summary;
    summary.was_complete = resumption.complete;
    if (!resumption.complete) {
      try {
        summary = search_and_join(resumption, stopwatch);
      } catch (const InputError&) {
        give_up();
        throw;
      } catch (const SetUpError&) {
        give_up();
        throw;
      }
    }
    if (!team_.leads()) return summary;
    if (!options_.shard)
      summary.exports = write_exports(header_, output_, resumption.replaces_exports, monitor_);
    if (!resumption.complete) progress_.remove();
    summary.output = output_;
    summary.threads = work_.device->pool.size();
    summary.ranks = team_.seat().ranks;
    summary.seconds = stopwatch.seconds();
    return summary;
  }

 private:
  /// What has to be fixed will make it another run.
  void give_up() {
    if (team_.leads() && progress_.tile_numbers().empty()) progress_.remove();
  }

  template <class T>
  std::vector<T> from_leader(const std::vector<T>& values) {
    ByteWriter writer;
    writer.put_all<T>(values);
    team_.broadcast(writer.bytes);
    return ByteReader(writer.bytes).take_all<T>();
  }

  IndexSummary search_and_join(const Resumption& resumption, const Stopwatch& stopwatch) {
    if (team_.leads())
      check_exports(header_, resumption.replaces_exports || resumption.continues || options_.shard,
                    inputs_, monitor_);
    const Remember cache = cache_of(work_.config().compute, monitor_), kept = kept_in_memory(cache);
    Call call{monitor_, shared_by(team_, kept), cache};
    const Bytes voltage = shared_fit("voltage", cache, kept, [&](Call& own) {
      ByteWriter writer;
      writer.put_all<double>(std::array{find_voltage(work_, own)});
      return writer.bytes;
    });
    store_.work_in(team_);
    std::vector<Phase> phases =
        prepare_phases(work_, ByteReader(voltage).take_all<double>().at(0), call, store_);
    const Scan scan{work_.resolved.grid, changes_.patterns(), work_.resolved.region,
                    with_starts(work_, phases, monitor_).start_of};
    const Fitted fitted = Fitted::decode(
        shared_fit("fitted", cache, kept,
                   [&](Call& own) { return fit_set_up(work_, phases, own).encode(); }),
        progress_.path().string());
    announce(fitted, monitor_);
    follow_fitted_voltage(work_, fitted, call, store_, phases);
    const SetUp set_up = work_.set_up(fitted);
    warn_of_orix_limits(work_.config(), monitor_);
    describe_run(header_, work_, phases, fitted);
    header_.record.identity = identity_;
    header_.record.reading.stamp = changes_.stamp();

    IndexSummary summary;
    const auto schedule = [&](const SearchLayout& layout, const ResultSink::SearchTiles& search) {
      const auto complete_record = [&, prepare_seconds = stopwatch.seconds()](RunRecord& record) {
        record.warnings = monitor_.warnings();
        record_seconds(record, call.times, prepare_seconds, save_seconds_, stopwatch.seconds());
      };
      summary = search_and_write(layout, search, resumption.replaces_output, complete_record);
    };
    const TileSink take = [&](const Block& tile, Results& results) { save(tile, results); };
    Indexer(*work_.device, phases, work_.config().search)
        .index(scan, set_up, {take, schedule}, call);
    return summary;
  }

  /// One fit serves the whole run: a resumed attempt finds it in the progress folder, other shards
  /// in the cache, and other ranks get it from the leader.
  Bytes shared_fit(const char* name, const Remember& cache, const Remember& kept,
                   const std::function<Bytes(Call&)>& fit) {
    Bytes bytes;
    if (team_.leads()) {
      const std::string recipe = name + identity_;
      const std::uint64_t key = hash_bytes(std::as_bytes(std::span(recipe)));
      bytes = progress_.fitted(name, [&] {
        Call call{monitor_, kept};
        Bytes own = fit(call);
        // Another kind of processor may round otherwise, so the first shard's fit holds.
        return options_.shard ? cache(key, [&] { return own; }) : own;
      });
    }
    team_.broadcast(bytes);
    return bytes;
  }

  std::vector<size_t> missing_tiles() {
    const size_t tiles = tiles_.size();
    const Shard shard = options_.shard.value_or(Shard());
    const std::vector<size_t> saved = progress_.tile_numbers();
    std::vector<std::uint8_t> intact(tiles);
    std::atomic<size_t> stale = 0;
    work_.device->pool.for_each(saved.size(), [&](size_t i) {
      monitor_.throw_if_stopped();
      const std::optional<SavedTile> tile =
          saved[i] < tiles ? progress_.tile(saved[i]) : std::nullopt;
      if (!tile) return;
      if (changes_.has_changed(tile->reading.blocks.at(0), tile->reading.stamp)) {
        ++stale;
      } else {
        intact[saved[i]] = 1;
      }
    });
    if (stale > 0) {
      monitor_.note(
          fmt::format("the patterns of {} saved tiles have changed, so these are searched again",
                      with_commas(stale)));
    }
    std::vector<size_t> missing;
    for (size_t tile = shard.first_tile(tiles); tile < shard.end_tile(tiles); ++tile) {
      if (intact[tile] == 0) missing.push_back(tile);
    }
    if (const size_t own = shard.end_tile(tiles) - shard.first_tile(tiles); missing.size() < own) {
      monitor_.note(fmt::format("{} of {} tiles were saved by an earlier run",
                                with_commas(own - missing.size()), with_commas(own)));
    }
    return missing;
  }

  IndexSummary search_and_write(const SearchLayout& layout, const ResultSink::SearchTiles& search,
                                bool replace,
                                const std::function<void(RunRecord&)>& complete_record) {
    header_.tile_points = layout.tile_points;
    header_.scored_shape = layout.scored_shape;
    read_for_ = layout.read_for;
    tiles_ = header_.tiles();
    const std::vector<size_t> missing =
        from_leader(team_.leads() ? missing_tiles() : std::vector<size_t>());
    if (team_.leads() && !options_.shard) {
      joiner_.emplace(missing, monitor_, [&](const BackgroundJoin::Await& await, Monitor& monitor) {
        OutputFile output(output_, replace, inputs_, progress_.path());
        const TileSource<SavedTile> source = [&](size_t tile) {
          await(tile);
          return [this, tile] { return load_tile(tile); };
        };
        return write_result(output, header_, layout.angles(), work_.device->pool, source, monitor,
                            [&](RunRecord& record) {
                              await(std::nullopt);
                              complete_record(record);
                            });
      });
    }
    IndexSummary summary;
    try {
      const size_t points = search_tiles(missing, search);
      if (joiner_) {
        summary = joiner_->finish();
      } else if (team_.leads()) {
        complete_record(header_.record);
        summary = write_own_shard(layout.angles(), replace);
      }
      summary.searched_points = points;
    } catch (...) {
      joiner_.reset();  // It must not outlive the search.
      throw;
    }
    return summary;
  }

  /// Searches this member's share of some tiles. Returns the number of points in all of those.
  size_t search_tiles(std::span<const size_t> numbers, const ResultSink::SearchTiles& search) {
    std::vector<Block> missing;
    size_t points = 0;
    for (const size_t number : numbers)
      points += work_.resolved.grid.count_in(missing.emplace_back(tiles_[number]));
    ProgressMeter meter(monitor_, "patterns", points);
    // The leader takes the others to be as quick as itself.
    const PointCounter count = [&](double done) {
      meter.add(static_cast<double>(team_.seat().ranks) * done);
    };
    team_.divide(missing.size(), [&](Share share) {
      search(std::span(missing).subspan(share.first, share.count), count);
    });
    meter.finish();
    return points;
  }

  void save(const Block& tile, Results& results) {
    const Timed timed(save_seconds_);
    mark_left_out(work_.resolved, tile, results);
    const size_t number = tile_number(tiles_, tile);
    progress_.save_tile(number, {std::move(results), changes_.record(read_for_(tile))});
    if (joiner_) joiner_->add(number);
  }

  SavedTile load_tile(size_t number) const {
    monitor_.throw_if_stopped();
    std::optional<SavedTile> tile = progress_.tile(number);
    if (!tile) {
      throw RunError(
          fmt::format("{}: tile {} is missing or damaged; all ranks must see this folder and the "
                      "same inputs. --resume searches it again",
                      progress_.path().string(), number));
    }
    return std::move(*tile);
  }

  IndexSummary write_own_shard(DictionaryAngles angles, bool replace) {
    OutputFile output(output_, replace, inputs_, progress_.path());
    IndexSummary summary = empty_summary(header_, angles);
    {
      hdf5::File file = hdf5::File::create(output.temporary(), output.path());
      write_shard(file, options_.shard.value_or(Shard()), header_, angles, [&](size_t tile) {
        SavedTile saved = load_tile(tile);
        tally(saved.results, summary);
        return saved;
      });
    }
    output.commit();
    return summary;
  }

  const Workspace& work_;
  const IndexOptions& options_;
  Team& team_;
  PhaseStore& store_;
  std::filesystem::path output_;
  RunMonitor& monitor_;
  ScanChanges changes_;
  std::string identity_;
  ProgressFolder progress_;
  std::vector<std::filesystem::path> inputs_;
  RunHeader header_;
  std::vector<Block> tiles_;
  std::function<Block(const Block&)> read_for_;  ///< Valid while the search runs.
  std::atomic<double> save_seconds_ = 0;
  std::optional<BackgroundJoin> joiner_;
};

IndexSummary index_as_member(const Config& config, const std::filesystem::path& output,
                             const IndexOptions& options, Monitor& outer, Team& team,
                             PhaseStore& store) {
  const Stopwatch stopwatch;
  RunMonitor monitor(outer, team);
  const Workspace work = open_workspace(config, Purpose::index, monitor, team.seat());
  if (options.backend) work.device->backend = options.backend;
  return IndexJob(work, output, options, monitor, team, store).run(stopwatch);
}

}  // namespace

IndexSummary IndexRuns::index(Config config, const IndexOptions& options, Monitor& monitor,
                              Team* team) {
  config.tree.get("scan").require("file",
                                  "name the scan under [scan], as in file = \"scan.h5\", or after "
                                  "the config on the command line");
  config.tree.get("output").require("file", "name it under [output], as in file = \"result.h5\"");
  const std::filesystem::path output =
      options.shard ? options.shard->file_for(config.output) : config.output;
  if (team == nullptr || team->leads()) {
    std::ranges::for_each(config.scan_folders, make_folder);
    check_start(output, options, config.inputs());
  }
  const size_t devices = config.compute.devices.size();
  if (team != nullptr || devices <= 1) {
    Team alone;
    stores_.resize(1);
    return index_as_member(config, output, options, monitor, team != nullptr ? *team : alone,
                           stores_[0]);
  }

  // A member for each device, with its share of the process's threads and memory.
  const Resources granted = granted_resources(config.compute, available_resources());
  config.compute.threads = std::max<size_t>(granted.threads / devices, 1);
  config.compute.memory_gib = granted.memory_bytes / bytes_per_gib / static_cast<double>(devices);
  IndexSummary summary;
  stores_.resize(devices);
  try {
    run_as_team(devices, [&](Team& member) {
      IndexSummary own =
          index_as_member(config, output, options, monitor, member, stores_[member.seat().rank]);
      if (member.leads()) summary = std::move(own);
    });
  } catch (...) {
    stores_.clear();  // One member may have phases that another lacks.
    throw;
  }
  return summary;
}

IndexSummary index_scan(Config config, const IndexOptions& options, Monitor& monitor) {
  return IndexRuns().index(std::move(config), options, monitor);
}

}  // namespace kikudex
