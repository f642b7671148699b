#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <array>
#include "core/monitor.hpp"

namespace kikudex {

/// What was typed for a command, by each option's last name: "CONFIG", "--output".
class Arguments {
 public:
  explicit Arguments(std::map<std::string, std::vector<std::string>> values)
      : values_(std::move(values)) {}

  bool has(const std::string& name) const { return values_.contains(name); }
  std::vector<std::string> all(const std::string& name) const;
  std::string text(const std::string& name, const std::string& fallback = "") const;
  /// Throws InputError unless the value is a number from `low` to `high`.
  double number(const std::string& name, double fallback, double low, double high) const;

  /// Two whole numbers with the separator between. The message for anything else gives the `form`.
  std::array<std::size_t, 2> pair(const std::string& name, char separator,
                                  std::string_view form) const;

  bool overwrite() const { return has("--overwrite"); }
  bool quiet() const { return has("--quiet"); }

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

struct Option {
  /// `any` is a named option that may be repeated. `several` and `rest` take all further words: one
  /// at least, or perhaps none.
  enum class Count : std::uint8_t { flag, optional, required, any, several, rest };

  std::string names;  ///< "-o,--output"; or "CONFIG", which is given by its position.
  Count count = Count::flag;
  std::string help;
  std::string value_name{};
};

struct Command {
  std::string name;
  std::string job;
  std::string example;
  std::vector<Option> options;  ///< Besides --quiet and --help.
  /// Prints its result to standard output.
  std::function<void(const Arguments&, Monitor&)> run;
};

struct Invocation {
  const Command* command = nullptr;
  Arguments arguments;
};

/// None after printing the help or the version. Throws InputError for a wrong command line.
std::optional<Invocation> parse_arguments(std::span<const Command> commands, int count,
                                          const char* const* values);

}  // namespace kikudex
