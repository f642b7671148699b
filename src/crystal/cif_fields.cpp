#include "crystal/cif_fields.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "kikudex/errors.hpp"

namespace kikudex {

std::string CifFields::first_of(std::initializer_list<const char*> tags) const {
  for (const char* tag : tags) {
    if (!text(tag).empty()) return tag;
  }
  return "";
}

size_t CifFields::count(const std::string& tag) const {
  const auto found = block_.items.find(tag);
  if (found == block_.items.end()) return 0;
  if (const int line = found->second.conflicting_line)
    fail(tag,
         fmt::format("appears again on line {} with another value; remove the wrong one", line));
  return found->second.values.size();
}

std::string CifFields::text(const std::string& tag, size_t row) const {
  return row < count(tag) ? block_.items.at(tag).values[row] : "";
}

std::optional<double> CifFields::number(const std::string& tag, size_t row) const {
  const std::string written = text(tag, row);
  if (written.empty()) return std::nullopt;
  const char* const end = written.data() + written.size();
  double value = 0, divisor = 1;
  std::from_chars_result read = std::from_chars(&written[written[0] == '+' ? 1 : 0], end, value);
  if (read.ec == std::errc() && *read.ptr == '/')
    read = std::from_chars(read.ptr + 1, end, divisor);
  const bool complete = read.ptr == end || (*read.ptr == '(' && written.back() == ')');
  if (read.ec != std::errc() || !complete || !std::isfinite(value / divisor)) {
    fail(tag,
         fmt::format("holds '{}'; write a plain number with a decimal point, as in 0.25 or 0.25(3)",
                     written));
  }
  return value / divisor;
}

double CifFields::required_number(const std::string& tag, size_t row) const {
  const std::optional<double> value = number(tag, row);
  if (!value)
    fail(tag, count(tag) > 1 ? fmt::format("has no value in row {}; give one", row + 1)
                             : "is missing; give it");
  return *value;
}

void CifFields::fail(const std::string& tag, const std::string& complaint) const {
  const std::string line =
      block_.items.contains(tag) ? fmt::format(":{}", block_.items.at(tag).line) : "";
  throw InputError(fmt::format("{}{}: {} {}", file_name_, line, tag, complaint));
}

}  // namespace kikudex
