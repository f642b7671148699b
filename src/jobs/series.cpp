#include "jobs/series.hpp"

#include <fmt/format.h>
#include <map>

#include "io/results/result_file.hpp"

namespace kikudex {
namespace {

/// One name for each file, whether or not it exists yet.
std::filesystem::path true_name(const std::filesystem::path& path) {
  std::error_code failed;
  const std::filesystem::path name = std::filesystem::weakly_canonical(path, failed);
  return failed ? path.lexically_normal() : name;
}

std::vector<std::filesystem::path> outputs_of(const Config& config) {
  std::vector<std::filesystem::path> outputs{config.output};
  outputs.insert(outputs.end(), config.exports.begin(), config.exports.end());
  return outputs;
}

/// A damaged file is reported when it is indexed.
bool is_result_or_shard(const std::filesystem::path& path) {
  try {
    return !read_run_text(path, "identity").empty();
  } catch (const InputError&) {
    return false;
  }
}

void refuse_shared_outputs(std::span<const Config> configs) {
  std::map<std::filesystem::path, std::filesystem::path> scan_of_output;
  for (const Config& config : configs) {
    for (const std::filesystem::path& output : outputs_of(config)) {
      const auto [earlier, is_new] =
          scan_of_output.try_emplace(true_name(output), config.scan.location.file);
      if (is_new) continue;
      throw InputError(fmt::format(
          "{} and {} would both be written to {}; put {{scan}} in output.file and output.exports, "
          "as in \"{{scan}}-result.h5\", and give each scan's file a name of its own",
          earlier->second.string(), config.scan.location.file.string(), output.string()));
    }
  }
  for (const Config& config : configs) {
    const auto writer = scan_of_output.find(true_name(config.scan.location.file));
    if (writer == scan_of_output.end()) continue;
    throw InputError(
        fmt::format("the output for {} would replace the scan {}; choose another output.file",
                    writer->second.string(), config.scan.location.file.string()));
  }
}

void warn_of_shared_inputs(const Config& first, const Config& second, Monitor& monitor) {
  const auto compare = [&](std::string_view key, const std::filesystem::path& a,
                           const std::filesystem::path& b) {
    if (a.empty() || a != b) return;
    monitor.warn(fmt::format(
        "{} is {} for every scan. If each scan has its own file, put {{scan}} in the name", key,
        a.string()));
  };
  compare("scan.metadata", first.scan.metadata, second.scan.metadata);
  compare("scan.points", first.scan.points, second.scan.points);
  compare("search.start", first.start, second.start);
}

}  // namespace

std::vector<Config> series_configs(const std::filesystem::path& file,
                                   std::span<const std::string> assignments,
                                   std::span<const std::string> scans, Monitor& monitor) {
  std::vector<Config> configs;
  for (const std::string& scan : scans) {
    if (scan.empty()) throw InputError("the name of a scan is empty; give the path of its file");
    if (scans.size() > 1 && is_result_or_shard(scan)) {
      monitor.note(scan +
                   " was written by kikudex and has no patterns, so it is left out of the series");
      continue;
    }
    configs.push_back(load_config(file, assignments, scan));
    configs.back().tree.get("output").require(
        "file", "name it under [output], as in file = \"{scan}-result.h5\"");
  }
  if (configs.empty()) throw InputError("all of these files are results; name the scans");
  refuse_shared_outputs(configs);
  if (configs.size() > 1) warn_of_shared_inputs(configs[0], configs[1], monitor);
  return configs;
}

}  // namespace kikudex
