#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace kikudex {

/// Where a value was written.
struct Origin {
  std::string place;             ///< For messages: "run.toml:12" or "--set".
  std::filesystem::path folder;  ///< What a relative path in the value starts from.
};

/// A tree of settings in which each value knows its name and origin, so that whoever reads it can
/// throw an InputError that points at it.
///
/// Reading also resolves: defaults are filled in and paths are made absolute. Once everything has
/// been read, the tree is a config that repeats the run.
class Parameters {
 public:
  struct Table {};
  struct List {};
  using Value = std::variant<Table, List, bool, std::int64_t, double, std::string>;

  explicit Parameters(Value value = Table{}, Origin origin = {});

  template <class T>
  static Parameters list_of(std::initializer_list<T> values) {
    Parameters list{List{}};
    for (const T& value : values) list.append(Parameters(value));
    return list;
  }

  static Parameters list_of(const std::vector<std::string>& texts) {
    Parameters list{List{}};
    for (const std::string& text : texts) list.append(Parameters(text));
    return list;
  }

  // Building. References to other members stay valid.

  Parameters& set(std::string_view key, Parameters member);
  Parameters& append(Parameters item);
  void set_text(std::string text) { value_ = std::move(text); }
  /// The text as it was typed on a command line. text() returns it, even if it looks like a number.
  void set_typed_text(std::string text) { typed_text_ = std::move(text); }

  // Walking.

  const Value& value() const { return value_; }
  const std::string& key() const { return key_; }
  const std::list<Parameters>& children() const { return children_; }
  std::list<Parameters>& children() { return children_; }
  bool is_table() const { return std::holds_alternative<Table>(value_); }
  bool is_list() const { return std::holds_alternative<List>(value_); }

  // Reading a table.

  /// Null if absent.
  Parameters* find(std::string_view key);
  /// The same for a dotted name, such as "scan.region", in a tree that must not change.
  const Parameters* at(std::string_view name) const;
  /// The member, which is given the fallback if absent.
  Parameters& get(std::string_view key, Value fallback = Table{});
  Parameters& require(std::string_view key, std::string_view fix);
  /// Empty if absent.
  std::string optional_text(std::string_view key);
  std::optional<double> optional_number(std::string_view key, double low, double high);
  void allow_only(std::span<const std::string_view> keys) const;
  void allow_only(std::initializer_list<std::string_view> keys) const {
    allow_only(std::span(keys.begin(), keys.size()));
  }

  // Reading a value. Limits are inclusive.

  bool flag() const;
  double number(double low, double high) const;
  std::size_t whole_number(std::size_t low, std::size_t high) const;
  /// A list with one item for each of the meanings.
  std::vector<double> numbers(std::initializer_list<std::string_view> meanings, double low,
                              double high) const;
  std::vector<std::size_t> whole_numbers(std::initializer_list<std::string_view> meanings,
                                         std::size_t low, std::size_t high) const;
  const std::string& text();
  std::filesystem::path path();
  /// The position of the text among the names; letter case is ignored.
  std::size_t choice(std::span<const std::string_view> names);
  /// The same, as an enumeration whose values are in the order of the names.
  template <class Enum>
  Enum choice(std::initializer_list<std::string_view> names) {
    return static_cast<Enum>(choice(std::span(names.begin(), names.size())));
  }
  /// The items of a list of tables. A lone table counts as a list of one.
  std::list<Parameters>& tables();

  /// Throws an InputError: "PLACE: NAME COMPLAINT".
  [[noreturn]] void fail(std::string_view complaint) const;

 private:
  void adopt(Parameters& child, std::string key) const;
  std::string name_of(std::string_view key) const;
  std::string described() const;
  void expect_table() const;
  void expect_items(std::initializer_list<std::string_view> meanings) const;

  Value value_;
  Origin origin_;
  std::string key_;
  std::string name_;  ///< Dotted, from the root: "phase.0.master".
  std::optional<std::string> typed_text_;
  std::list<Parameters> children_;
};

}  // namespace kikudex
