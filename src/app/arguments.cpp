#include "app/arguments.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "kikudex/version.hpp"

namespace kikudex {

std::optional<Arguments> parse_arguments(int count, const char* const* values) {
  Arguments arguments;
  CLI::App app("Finds the phase and orientation of EBSD patterns by dictionary indexing.",
               "kikudex");
  app.set_version_flag("--version", fmt::format("kikudex {}", version()));
  app.footer("Start with: kikudex demo");
  app.require_subcommand(1);

  std::vector<std::string_view> names;
  const auto add = [&](Command command, const char* name, const char* job, const char* example) {
    CLI::App* parser = app.add_subcommand(name, job);
    parser->footer(fmt::format("Example:\n  kikudex {} {}", name, example));
    parser->callback([&arguments, command] { arguments.command = command; });
    parser->add_flag("-q,--quiet", arguments.quiet, "Print no progress and no notes");
    if (command != Command::devices) {
      parser->add_flag("--overwrite", arguments.overwrite, "Replace an existing output");
    }
    names.emplace_back(name);
    return parser;
  };
  const auto with_config = [&](CLI::App* parser) {
    parser->add_option("CONFIG", arguments.config, "A TOML file")->required()->type_name("");
    parser->add_option("--set", arguments.assignments, "Change a value of the config; repeatable")
        ->type_name("section.key=VALUE")
        ->allow_extra_args(false);
    return parser;
  };
  const auto with_output = [&](CLI::App* parser) {
    parser->add_option("-o,--output", arguments.output, "The HDF5 file to write")
        ->type_name("FILE")
        ->required();
  };

  with_config(add(Command::index, "index", "Index a scan", "steel.toml --set search.keep=10"));
  with_output(with_config(add(Command::dictionary, "dictionary",
                              "Write the dictionary of a one-phase config, in EMsoft's layout",
                              "steel.toml -o dictionary.h5")));
  with_output(with_config(add(Command::simulate, "simulate",
                              "Write a synthetic scan with known orientations",
                              "steel.toml -o scan.h5 --set simulate.correlation=0.2")));
  add(Command::devices, "devices", "List the CPU and the OpenCL devices, and test each", "");
  add(Command::demo, "demo", "Make a noisy scan, index it, and print the error", "first-try")
      ->add_option("DIR", arguments.output, "The folder for its files; default: kikudex-demo")
      ->type_name("");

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
  if (arguments.command == Command::demo && arguments.output.empty()) {
    arguments.output = "kikudex-demo";
  }
  return arguments;
}

}  // namespace kikudex
