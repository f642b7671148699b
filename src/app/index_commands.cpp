#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include "app/commands.hpp"
#include "app/failure.hpp"
#include "app/launcher.hpp"
#include "app/signals.hpp"
#include "app/summary.hpp"
#include "config/scan_name.hpp"
#include "io/json.hpp"
#include "jobs/demo.hpp"
#include "jobs/jobs.hpp"
#include "jobs/series.hpp"

namespace kikudex {
namespace {

void print_demo(const DemoSummary& demo) {
  print_summary(demo.index);
  fmt::print("Config      {}\n", demo.config.string());
  fmt::print(
      "Error against the truth at a correlation of {}: median {:.2f} deg, worst {:.2f} deg\n",
      demo.correlation, demo.median_error_deg, demo.worst_error_deg);
  fmt::print("Open {} in a browser to see the maps\n", demo.index.exports.at(0));
}

void print_outcome(const IndexSummary& summary) {
  print_summary(summary);
  for (const std::string& path : summary.exports) fmt::print("Export      {}\n", path);
}

IndexOptions index_options(const Arguments& arguments) {
  IndexOptions options{arguments.overwrite(), arguments.has("--resume")};
  if (arguments.has("--shard")) {
    const auto [index, count] = arguments.pair("--shard", '/', "I/N, as in 0/8");
    if (index >= count || count > 1'000'000)
      throw InputError(fmt::format(
          "--shard {}/{}: I counts from 0 to N - 1, and N is at most a million", index, count));
    options.shard = Shard{index, count};
  }
  return options;
}

/// One line of JSON about a scan.
void print_json(const Config& config, const IndexSummary* summary,
                const Failure& failure = {"", 0}) {
  Parameters facts;
  facts.get("scan", config.scan.location.file.string());
  facts.get("exit_code", std::int64_t{failure.exit_code});
  if (summary != nullptr) {
    add_summary_facts(facts, *summary);
  } else {
    facts.get("error", failure.message);
  }
  fmt::print("{}\n", to_json(facts));
}

/// Indexes a scan, and prints its summary.
void index_and_print(IndexRuns& runs, const Config& config, const Arguments& arguments,
                     Monitor& monitor, Team* team) {
  const bool leads = team == nullptr || team->leads(), as_json = leads && arguments.has("--json");
  try {
    const IndexSummary summary = runs.index(config, index_options(arguments), monitor, team);
    if (as_json) {
      print_json(config, &summary);
    } else if (leads && !arguments.quiet()) {
      print_outcome(summary);
    }
  } catch (const Stopped&) {
    throw Suspended();
  } catch (const std::exception&) {
    if (as_json) print_json(config, nullptr, current_failure());
    throw;
  }
  std::fflush(stdout);
}

/// A rank that indexes a scan by itself. It still shares its node with the other ranks.
class LoneRank : public Team {
 public:
  explicit LoneRank(const Seat& seat) : seat_(seat) {}
  Seat seat() const override {
    return {0, 1, seat_.rank_on_node, seat_.ranks_on_node, seat_.ranks_on_cpus};
  }

 private:
  Seat seat_;
};

/// Names the scan in each warning, because --quiet prints nothing else about it.
class ScanMonitor : public QuietMonitor {
 public:
  ScanMonitor(Monitor& outer, std::string scan)
      : QuietMonitor(outer), outer_(outer), scan_(std::move(scan)) {}
  void note(const std::string& message) override { outer_.note(message); }
  void warn(const std::string& message) override { outer_.warn(scan_ + ": " + message); }

 private:
  Monitor& outer_;
  std::string scan_;
};

/// Under MPI each rank takes whole scans, so that a scan that fails holds up no other rank.
void index_series(std::span<const Config> configs, const Arguments& arguments, Monitor& monitor,
                  Team* team) {
  const Seat seat = team != nullptr ? team->seat() : Seat();
  LoneRank alone(seat);
  IndexRuns runs;
  std::vector<std::byte> exit_codes(configs.size());
  for (size_t i = seat.rank; i < configs.size(); i += seat.ranks) {
    const std::string scan = configs[i].scan.location.file.string();
    ScanMonitor own(monitor, scan_name(scan));
    monitor.note(fmt::format("scan {} of {}: {}", i + 1, configs.size(), scan));
    try {
      index_and_print(runs, configs[i], arguments, own, team != nullptr ? &alone : nullptr);
    } catch (const Stopped&) {
      throw;
    } catch (const std::exception&) {
      const Failure failure = current_failure();
      print_error(failure.message.starts_with(scan) ? failure.message
                                                    : scan + ": " + failure.message);
      exit_codes[i] = static_cast<std::byte>(failure.exit_code);
    }
  }
  for (size_t rank = 0; team != nullptr && rank < seat.ranks; ++rank) {
    std::vector<std::byte> theirs = exit_codes;
    team->broadcast_from(rank, theirs);
    for (size_t i = rank; i < configs.size(); i += seat.ranks) exit_codes[i] = theirs[i];
  }
  std::vector<std::string> failed;
  for (size_t i = 0; i < configs.size(); ++i) {
    if (exit_codes[i] != std::byte{0}) failed.push_back(configs[i].scan.location.file.string());
  }
  if (failed.empty()) return;
  const std::string message = fmt::format("{} of {} scans failed, for the reasons above: {}",
                                          failed.size(), configs.size(), fmt::join(failed, ", "));
  if (std::ranges::max(exit_codes) == std::byte{exit_bad_input}) throw InputError(message);
  throw RunError(message);
}

void run_index(const Arguments& arguments, Monitor& monitor) {
  index_options(arguments);  // A mistake in these is the same for every scan.
  Team* team = join_launched_team();
  QuietMonitor quiet(monitor);
  const std::vector<Config> configs =
      arguments.has("SCAN")
          ? series_configs(arguments.text("CONFIG"), arguments.all("--set"), arguments.all("SCAN"),
                           team == nullptr || team->leads() ? monitor : quiet)
          : std::vector{config_of(arguments)};
  if (configs.size() > 1) return index_series(configs, arguments, monitor, team);
  IndexRuns runs;
  index_and_print(runs, configs[0], arguments, monitor, team);
}

void run_merge(const Arguments& arguments, Monitor& monitor) {
  const std::vector<std::string> names = arguments.all("SHARD");
  const std::vector<std::filesystem::path> shards(names.begin(), names.end());
  const IndexSummary summary =
      merge_shards(shards, arguments.text("--output"), arguments.overwrite(), monitor);
  if (!arguments.quiet()) print_outcome(summary);
}

}  // namespace

std::vector<Command> index_commands() {
  return {
      {"demo",
       "Make a noisy scan, index it, and print the error",
       "first-try",
       {{"DIR", Option::Count::optional, "The folder for its files; default: kikudex-demo"},
        overwrite_option()},
       [](const Arguments& arguments, Monitor& monitor) {
         print_demo(
             run_demo(arguments.text("DIR", "kikudex-demo"), arguments.overwrite(), monitor));
       }},
      {"index",
       "Index a scan, or a series of scans",
       "steel.toml scans/*.h5oina --set 'output.file={scan}-result.h5' --resume",
       {config_option(),
        {"SCAN", Option::Count::rest, "Scans to index one after another, in place of scan.file"},
        set_option(),
        overwrite_option(),
        {"--resume", Option::Count::flag,
         "Continue from saved progress, and skip a scan that is finished"},
        {"--shard", Option::Count::optional, "Index only part I of N, counting from 0", "I/N"},
        {"--json", Option::Count::flag, "Print the summary as JSON, one line for each scan"}},
       run_index},
      {"merge",
       "Join shards into one result",
       "result.shard-*-of-8.h5 -o result.h5",
       {{"SHARD", Option::Count::several, "All the files that index --shard wrote"},
        output_option("The result"),
        overwrite_option()},
       run_merge},
  };
}

}  // namespace kikudex
