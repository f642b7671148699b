#include "app/arguments.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>

#include "core/text.hpp"
#include "kikudex/errors.hpp"
#include "kikudex/version.hpp"

namespace kikudex {
namespace {

void add_option(CLI::App& parser, const Option& option) {
  using Count = Option::Count;
  if (option.count == Count::flag) {
    parser.add_flag(option.names)->description(option.help);
    return;
  }
  CLI::Option* added =
      parser.add_option(option.names)->description(option.help)->type_name(option.value_name);
  added->required(option.count == Count::required || option.count == Count::several);
  if (option.count == Count::any) added->take_all();
  if (option.count == Count::several || option.count == Count::rest)
    added->expected(1, -1)->allow_extra_args();
}

Arguments collect(const CLI::App& parser) {
  std::map<std::string, std::vector<std::string>> values;
  for (const CLI::Option* option : parser.get_options()) {
    if (option->count() > 0) values[option->get_name()] = option->results();
  }
  return Arguments(std::move(values));
}

}  // namespace

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>();
}

std::string Arguments::text(const std::string& name, const std::string& fallback) const {
  return has(name) ? values_.at(name).back() : fallback;
}

std::array<std::size_t, 2> Arguments::pair(const std::string& name, char separator,
                                           std::string_view form) const {
  std::string typed = text(name);
  std::erase(typed, ' ');
  const char* end = typed.data() + typed.size();
  std::array<std::size_t, 2> values{};
  const auto [middle, error] = std::from_chars(typed.data(), end, values[0]);
  if (error == std::errc() && *middle == separator &&
      std::from_chars(middle + 1, end, values[1]) == std::from_chars_result{end, std::errc()})
    return values;
  throw InputError(fmt::format("{} {}: write it as {}", name, text(name), form));
}

double Arguments::number(const std::string& name, double fallback, double low, double high) const {
  if (!has(name)) return fallback;
  const std::string typed = text(name);
  double value = 0;
  const auto [end, error] = std::from_chars(typed.data(), typed.data() + typed.size(), value);
  if (error != std::errc() || end != typed.data() + typed.size() ||
      !(value >= low && value <= high)) {
    throw InputError(fmt::format("{} {}: give a number from {} to {}, with a decimal point", name,
                                 typed, low, high));
  }
  return value;
}

std::optional<Invocation> parse_arguments(std::span<const Command> commands, int count,
                                          const char* const* values) {
  CLI::App app("Finds the phase and orientation of EBSD patterns by dictionary indexing.",
               "kikudex");
  app.set_version_flag("--version", fmt::format("kikudex {}", version()));
  app.footer("Start with: kikudex demo");
  app.require_subcommand(1);
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    CLI::App* parser = app.add_subcommand(command.name, command.job);
    parser->footer(fmt::format("Example:\n  kikudex {} {}", command.name, command.example));
    for (const Option& option : command.options) add_option(*parser, option);
    add_option(*parser, {"-q,--quiet", Option::Count::flag, "Print no progress and no notes"});
    names.emplace_back(command.name);
  }
  try {
    app.parse(count, values);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (!app.get_subcommands().empty()) {
      throw InputError(fmt::format("{}; see kikudex {} --help", error.what(),
                                   app.get_subcommands().front()->get_name()));
    }
    if (count < 2) throw InputError("a command is needed; " + suggest("", names));
    throw InputError(
        fmt::format("'{}' is not a command; {}", values[1], suggest(values[1], names)));
  }
  const CLI::App& chosen = *app.get_subcommands().front();
  return Invocation{&*std::ranges::find(commands, chosen.get_name(), &Command::name),
                    collect(chosen)};
}

}  // namespace kikudex
