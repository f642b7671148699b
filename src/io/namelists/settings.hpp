#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <set>
#include "core/text.hpp"
#include "io/namelists/namelist.hpp"
#include "io/text_lines.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {

/// The values in a namelist of EMsoft's indexing. It remembers which keys were not asked for.
class EmsoftSettings {
 public:
  explicit EmsoftSettings(const std::filesystem::path& path) : list_(read_namelist(path)) {
    if (list_.group != "ebsdindexingdata" && list_.group != "didata") {
      throw InputError(fmt::format(
          "{}: this is the namelist &{}; name one of EMEBSDDI or EMDI, which starts with "
          "&EBSDIndexingdata or &DIdata",
          path.string(), list_.group));
    }
  }

  bool is_emsoft_oo() const { return list_.group == "didata"; }

  /// Without the empty ones and 'undefined'.
  std::vector<std::string> words(const std::string& key) {
    asked_.insert(key);
    std::vector<std::string> found;
    if (!list_.entries.contains(key)) return found;
    for (const std::string& value : list_.entries.at(key).values) {
      const std::string_view word = trim_blanks(value);
      if (!word.empty() && lower_case(word) != "undefined") found.emplace_back(word);
    }
    return found;
  }

  std::string word(const std::string& key, const std::string& fallback = "") {
    const std::vector<std::string> found = words(key);
    if (found.size() > 1) fail(key, "takes one value; write a decimal point, and quote text");
    return found.empty() ? fallback : found.front();
  }

  /// One of the choices, in lower case; the first is the default.
  std::string choice(const std::string& key, std::initializer_list<std::string_view> choices) {
    std::string given = lower_case(word(key, std::string(*choices.begin())));
    if (std::ranges::find(choices, given) == choices.end()) {
      fail(key, fmt::format("must be '{}'", fmt::join(choices.begin(), choices.end(), "' or '")));
    }
    return given;
  }

  bool is_on(const std::string& key) {
    const std::string given = lower_case(word(key));
    return given.starts_with('y') || given.starts_with('t') || given.starts_with(".t");
  }

  double number(const std::string& key, double fallback) {
    const std::string given = word(key);
    const std::optional<double> value = given.empty() ? fallback : parse_decimal(given);
    if (!value) fail(key, "must be a number");
    return *value;
  }

  size_t count(const std::string& key, size_t fallback) {
    return as_count(key, number(key, static_cast<double>(fallback)));
  }

  size_t as_count(const std::string& key, double value) const {
    if (!(value >= 1 && value <= 1e9 && value == std::floor(value)))
      fail(key, "must be a whole number above 0");
    return static_cast<size_t>(value);
  }

  [[noreturn]] void fail(const std::string& key, std::string_view complaint) const {
    throw InputError(fmt::format("{}: {} {}", list_.entries.at(key).place, key, complaint));
  }

  /// Those that are set.
  std::vector<std::string> unasked_keys() {
    std::vector<std::string> keys;
    for (const auto& [key, entry] : list_.entries) {
      if (!asked_.contains(key) && !words(key).empty()) keys.push_back(key);
    }
    return keys;
  }

 private:
  Namelist list_;
  std::set<std::string> asked_;
};

}  // namespace kikudex
