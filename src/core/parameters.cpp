#include "core/parameters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/text.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {
namespace {

std::optional<double> as_number(const Parameters::Value& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

}  // namespace

Parameters::Parameters(Value value, Origin origin)
    : value_(std::move(value)), origin_(std::move(origin)) {}

Parameters& Parameters::set(std::string_view key, Parameters member) {
  Parameters* place = find(key);
  if (place == nullptr) place = &children_.emplace_back();
  *place = std::move(member);
  adopt(*place, std::string(key));
  return *place;
}

Parameters& Parameters::append(Parameters item) {
  children_.push_back(std::move(item));
  adopt(children_.back(), std::to_string(children_.size() - 1));
  return children_.back();
}

void Parameters::adopt(Parameters& child, std::string key) const {
  child.name_ = name_of(key);
  child.key_ = std::move(key);
  if (child.origin_.place.empty()) child.origin_ = origin_;
  for (Parameters& grandchild : child.children_) child.adopt(grandchild, grandchild.key_);
}

std::string Parameters::name_of(std::string_view key) const {
  return name_.empty() ? std::string(key) : fmt::format("{}.{}", name_, key);
}

Parameters* Parameters::find(std::string_view key) {
  if (!is_list()) expect_table();
  const auto found = std::ranges::find(children_, key, &Parameters::key_);
  return found == children_.end() ? nullptr : &*found;
}

const Parameters* Parameters::at(std::string_view name) const {
  const std::size_t dot = name.find('.');
  const auto found = std::ranges::find(children_, name.substr(0, dot), &Parameters::key_);
  if (found == children_.end()) return nullptr;
  return dot == std::string_view::npos ? &*found : found->at(name.substr(dot + 1));
}

Parameters& Parameters::get(std::string_view key, Value fallback) {
  Parameters* member = find(key);
  return member != nullptr ? *member : set(key, Parameters(std::move(fallback)));
}

Parameters& Parameters::require(std::string_view key, std::string_view fix) {
  Parameters* member = find(key);
  if (member == nullptr) {
    throw InputError(fmt::format("{}: {} is missing; {}", origin_.place, name_of(key), fix));
  }
  return *member;
}

void Parameters::allow_only(std::span<const std::string_view> keys) const {
  expect_table();
  for (const Parameters& member : children_) {
    if (std::ranges::find(keys, member.key_) == keys.end()) {
      member.fail("is not a known key; " + suggest(member.key_, keys));
    }
  }
}

std::string Parameters::optional_text(std::string_view key) {
  Parameters* value = find(key);
  return value == nullptr ? "" : value->text();
}

std::optional<double> Parameters::optional_number(std::string_view key, double low, double high) {
  const Parameters* value = find(key);
  return value == nullptr ? std::nullopt : std::optional(value->number(low, high));
}

bool Parameters::flag() const {
  const auto* found = std::get_if<bool>(&value_);
  if (found == nullptr) fail(fmt::format("is {}; it must be true or false", described()));
  return *found;
}

double Parameters::number(double low, double high) const {
  const std::optional<double> found = as_number(value_);
  if (!found || !(*found >= low && *found <= high)) {
    fail(fmt::format("is {}; it must be a number from {:g} to {:g}", described(), low, high));
  }
  return *found;
}

std::size_t Parameters::whole_number(std::size_t low, std::size_t high) const {
  const std::optional<double> found = as_number(value_);
  if (!found || *found != std::floor(*found) || *found < static_cast<double>(low) ||
      *found > static_cast<double>(high)) {
    fail(fmt::format("is {}; it must be a whole number from {} to {}", described(), low, high));
  }
  return static_cast<std::size_t>(*found);
}

std::vector<double> Parameters::numbers(std::initializer_list<std::string_view> meanings,
                                        double low, double high) const {
  expect_items(meanings);
  std::vector<double> values;
  values.reserve(children_.size());
  for (const Parameters& item : children_) values.push_back(item.number(low, high));
  return values;
}

std::vector<std::size_t> Parameters::whole_numbers(std::initializer_list<std::string_view> meanings,
                                                   std::size_t low, std::size_t high) const {
  expect_items(meanings);
  std::vector<std::size_t> values;
  values.reserve(children_.size());
  for (const Parameters& item : children_) values.push_back(item.whole_number(low, high));
  return values;
}

const std::string& Parameters::text() {
  if (typed_text_ && !std::holds_alternative<std::string>(value_)) {
    value_ = *typed_text_;
    children_.clear();
  }
  const auto* found = std::get_if<std::string>(&value_);
  if (found == nullptr) fail(fmt::format("is {}; it must be text, in quotes", described()));
  return *found;
}

std::filesystem::path Parameters::path() {
  std::string written = text();
  if (written.empty()) fail("is empty; it must name a file");
  const char* home = std::getenv("HOME");
  if (home != nullptr && written.starts_with("~/")) written.replace(0, 1, home);
  // ".." stays, as it means something else after a symbolic link.
  std::filesystem::path whole;
  for (const auto& part : std::filesystem::absolute(origin_.folder / written)) {
    if (part != ".") whole /= part;
  }
  value_ = whole.string();
  return whole;
}

std::size_t Parameters::choice(std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, lower_case(trim_blanks(text())));
  if (found == names.end()) fail(fmt::format("is {}; {}", described(), suggest(text(), names)));
  value_ = std::string(*found);
  return found - names.begin();
}

std::list<Parameters>& Parameters::tables() {
  if (is_table()) {
    Parameters only = *this;
    value_ = List{};
    children_.clear();
    append(std::move(only));
  }
  if (!is_list() || !std::ranges::all_of(children_, &Parameters::is_table)) {
    fail(fmt::format("is {}; write each entry as a table under [[{}]]", described(), name_));
  }
  return children_;
}

void Parameters::fail(std::string_view complaint) const {
  throw InputError(fmt::format("{}: {} {}", origin_.place, name_, complaint));
}

std::string Parameters::described() const {
  if (is_table()) return "a table";
  if (is_list()) return fmt::format("a list of {}", children_.size());
  if (const auto* flag = std::get_if<bool>(&value_)) return *flag ? "true" : "false";
  if (const std::optional<double> found = as_number(value_)) return fmt::format("{}", *found);
  return fmt::format("the text \"{}\"", std::get<std::string>(value_));
}

void Parameters::expect_table() const {
  if (!is_table()) fail(fmt::format("is {}; write it as a table, under [{}]", described(), name_));
}

void Parameters::expect_items(std::initializer_list<std::string_view> meanings) const {
  if (is_list() && children_.size() == meanings.size()) return;
  const bool maybe_commas = is_list() && children_.size() > meanings.size();
  fail(fmt::format("is {}; it must be [{}]{}", described(),
                   fmt::join(meanings.begin(), meanings.end(), ", "),
                   maybe_commas ? ", with a point and not a comma before any decimals" : ""));
}

}  // namespace kikudex
