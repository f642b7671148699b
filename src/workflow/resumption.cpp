#include "workflow/resumption.hpp"

#include <fmt/format.h>
#include "io/output_file.hpp"
#include "workflow/identity.hpp"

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
        fmt::format("{}: an unfinished run left this, or is still at work; pass --resume to go on, "
                    "or --overwrite to start again",
                    folder.string()));
  }
}

Resumption take_up(ProgressFolder& progress, const std::filesystem::path& output,
                   const std::string& identity, const IndexOptions& options) {
  const auto refuse = [&](const std::filesystem::path& path, const std::string& other) {
    throw InputError(fmt::format(
        "{}: this is of another run{}; put that back, choose another output.file, or pass "
        "--overwrite to discard it",
        path.string(), other.empty() ? "" : ": " + identity_difference(other, identity)));
  };
  std::error_code unknown;
  const bool has_progress = std::filesystem::exists(progress.path(), unknown);
  if (has_progress) progress.claim();
  const bool has_output = std::filesystem::exists(output, unknown);
  const std::string of_output =
      options.resume && has_output ? read_run_text(output, "identity") : "";
  const std::optional<ProgressFolder::Note> note = options.resume ? progress.note() : std::nullopt;
  if (note) {
    const bool replaces = options.overwrite || note->overwrite;
    if (note->identity == identity) {
      if (has_output && !replaces && of_output != identity) refuse(output, of_output);
      return {false, true, replaces || has_output, replaces};
    }
    if (!options.overwrite) refuse(progress.path(), note->identity);
  }
  if (of_output == identity) {
    if (has_progress) progress.remove();
    return {.complete = true, .replaces_exports = options.overwrite};
  }
  if (has_output && !options.overwrite) refuse(output, of_output);
  if (!has_progress) progress.claim();
  // Where only the note is lost, the tiles' own checksums tell whether they are of this run.
  if (note || !options.resume) progress.discard_work();
  progress.write_note({identity, options.overwrite});
  return {false, false, options.overwrite, options.overwrite};
}

}  // namespace kikudex
