#include <fmt/format.h>

#include <cmath>

#include "app/commands.hpp"
#include "io/json.hpp"
#include "jobs/init_job.hpp"
#include "jobs/inspect_job.hpp"

namespace kikudex {
namespace {

std::string fact_in_words(const Parameters& fact) {
  const Parameters::Value& value = fact.value();
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "yes" : "no";
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return std::to_string(*whole);
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* real = std::get_if<double>(&value)) {
    return std::isfinite(*real) ? fmt::format("{:g}", *real) : "unknown";
  }
  std::string words;
  for (const Parameters& part : fact.children()) {
    if (!words.empty())
      words += fact.is_table() ? "; " : fact.key().ends_with("shape") ? " x " : ", ";
    words += (fact.is_table() ? part.key() + " " : "") + fact_in_words(part);
  }
  return words.empty() ? "none" : words;
}

void print_inspection(const Arguments& arguments, Monitor& monitor) {
  const Parameters facts = inspect_file(arguments.text("FILE"), monitor);
  if (arguments.has("--json")) return fmt::print("{}\n", to_json(facts));
  for (const Parameters& fact : facts.children()) {
    const bool has_sentences = fact.key() == "warnings" || fact.key() == "fitted";
    if (!fact.is_table() &&
        (fact.children().empty() || !(has_sentences || fact.children().front().is_table()))) {
      fmt::print("{:<18} {}\n", fact.key(), fact_in_words(fact));
      continue;
    }
    for (const Parameters& item : fact.children()) {
      fmt::print("{:<18} {}\n", fact.key() + "." + item.key(), fact_in_words(item));
    }
  }
}

void run_init(const Arguments& arguments, Monitor& monitor) {
  const std::string output = arguments.text("--output");
  const std::string text =
      init_config(arguments.text("FILE"), output, arguments.overwrite(), monitor);
  if (output.empty()) return fmt::print("{}", text);
  if (!arguments.quiet()) fmt::print("Wrote {}\n", output);
}

}  // namespace

std::vector<Command> scan_commands() {
  return {{"inspect",
           "Show a file's format and contents",
           "scan.h5oina --json",
           {{"FILE", Option::Count::required,
             "A scan, a folder of images, a map, a result, a shard, a master pattern, a crystal or "
             "a network"},
            {"--json", Option::Count::flag, "Print JSON"}},
           print_inspection},
          {"init",
           "Write a config for a scan, or translate an EMsoft namelist",
           "scan.h5oina -o run.toml",
           {{"FILE", Option::Count::required, "A scan, a folder of images, or an .nml file"},
            {"-o,--output", Option::Count::optional, "The config to write; default: print it",
             "CONFIG"},
            overwrite_option()},
           run_init}};
}

}  // namespace kikudex
