#include <fmt/format.h>

#include "app/commands.hpp"
#include "core/text.hpp"
#include "workflow/jobs.hpp"

namespace kikudex {
namespace {

template <auto Job>
void write_patterns(const Arguments& arguments, Monitor& monitor) {
  const std::string output = arguments.text("--output");
  const WrittenPatterns written = Job(config_of(arguments), output, arguments.overwrite(), monitor);
  if (arguments.quiet()) return;
  fmt::print("Wrote {} patterns of {} pixels to {}\n", with_commas(written.count),
             to_string(written.shape), output);
}

}  // namespace

std::vector<Command> synthesis_commands() {
  const Option output = output_option("The HDF5 file to write");
  const std::vector<Option> from_config{config_option(), output, set_option(), overwrite_option()};
  return {
      {"dictionary", "Write the dictionary of a one-phase config, in EMsoft's layout",
       "steel.toml -o dictionary.h5", from_config, write_patterns<write_dictionary>},
      {"simulate", "Write a synthetic scan with known orientations",
       "steel.toml -o scan.h5 --set simulate.correlation=0.2", from_config,
       write_patterns<simulate_scan>},
  };
}

}  // namespace kikudex
