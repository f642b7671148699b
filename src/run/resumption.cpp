#include "run/resumption.hpp"

#include <fmt/format.h>
#include "config/stored_config.hpp"
#include "io/output_file.hpp"
#include "run/identity.hpp"

namespace kikudex {

void check_start(const std::filesystem::path& output, const IndexOptions& options,
                 std::span<const std::filesystem::path> inputs) {
  check_output(output, options.overwrite || options.resume, inputs);
  if (!output.has_filename())
    throw InputError(fmt::format("'{}' names no file; give the output a name", output.string()));
  const std::filesystem::path folder = ProgressFolder::path_for(output);
  if (std::error_code unknown;
      !options.resume && !options.overwrite && std::filesystem::exists(folder, unknown)) {
    throw InputError(
        fmt::format("{}: this folder is from an unfinished run, which may still be running; pass "
                    "--resume to continue, "
                    "or --overwrite to start again",
                    folder.string()));
  }
}

Resumption take_up(ProgressFolder& progress, const std::filesystem::path& output,
                   const std::string& identity, const ScanChanges& changes,
                   const IndexOptions& options, Monitor& monitor) {
  const auto refuse = [&](const std::filesystem::path& path, const std::string& other) {
    const std::string difference = other.empty() ? ""
                                   : is_same_job(other, identity)
                                       ? ": some patterns of scan.file have changed"
                                       : ": " + identity_difference(other, identity);
    throw InputError(
        fmt::format("{}: this is from another run{}; undo that change, choose another output.file, "
                    "or pass --overwrite to discard the old work",
                    path.string(), difference));
  };
  std::error_code unknown;
  const bool has_progress = std::filesystem::exists(progress.path(), unknown);
  if (has_progress) progress.claim();
  const bool has_output = std::filesystem::exists(output, unknown);
  const std::string of_output =
      options.resume && has_output ? read_run_text(output, "identity") : "";
  const bool output_is_of_job =
      !of_output.empty() &&
      (is_same_job(of_output, identity) ||
       (!options.shard && read_scan_reading(output).stamp == changes.stamp() &&
        repeats_stored_config(of_output, stored_config_of(output), identity, monitor)));
  const std::optional<ProgressFolder::Note> note = options.resume ? progress.note() : std::nullopt;
  bool replaces = options.overwrite;
  const auto is_outdated = [&](const std::string& other) {
    return !is_same_search(other, identity) && is_same_request(other, identity);
  };
  const bool restarts = note && is_outdated(note->identity);
  if (restarts) {
    monitor.note(
        "another version of the search saved this progress, so its tiles are searched again");
    replaces = replaces || note->overwrite;
  } else if (note && note->identity == identity) {
    replaces = replaces || note->overwrite;
    if (has_output && !replaces && !output_is_of_job) refuse(output, of_output);
    return {false, true, replaces || has_output, replaces};
  } else if (note && !options.overwrite) {
    refuse(progress.path(), note->identity);
  }
  if (options.shard && !of_output.empty() && is_outdated(of_output)) {
    monitor.note(
        "another version of the search made this shard. It could not be merged with new ones, so "
        "it is searched again");
    replaces = true;
  } else if (output_is_of_job && !(note && note->overwrite) &&
             !changes.has_changed(read_scan_reading(output))) {
    if (!knows_contents(of_output)) {
      monitor.note(
          fmt::format("{} is from version 0.1.0, which kept only a sampled fingerprint of its "
                      "inputs. If you have edited them since, or if the changelog lists a "
                      "correction for them, index again with --overwrite and without --resume",
                      output.string()));
    }
    if (has_progress) progress.remove();
    return {.complete = true, .replaces_exports = options.overwrite};
  }
  if (has_output && !replaces) refuse(output, of_output);
  if (!has_progress) progress.claim();
  // If only the note is lost, the tiles are kept: their checksums show whether they are from this
  // run.
  if (note || !options.resume) progress.discard_work();
  progress.write_note({identity, replaces});
  return {false, restarts, replaces, replaces};
}

}  // namespace kikudex
