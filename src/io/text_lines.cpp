#include "io/text_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/text.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::optional<double> parse_decimal(std::string_view text) {
  std::array<char, 64> plain{};
  if (text.starts_with('+')) text.remove_prefix(1);
  if (text.size() > plain.size()) return std::nullopt;
  const char* end = std::ranges::transform(text, plain.data(), [](char letter) {
                      if (letter == 'd' || letter == 'D') return 'e';
                      return letter == ',' ? '.' : letter;
                    }).out;
  double value = 0;
  const auto [stop, error] = std::from_chars(plain.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::vector<std::string_view> split_fields(std::string_view line, std::string_view separators) {
  std::vector<std::string_view> fields;
  fields.reserve(16);
  while (!line.empty()) {
    const size_t length = std::min(line.find_first_of(separators), line.size());
    std::string_view field = trim_blanks(line.substr(0, length));
    if (field.size() >= 2 && field.starts_with('"') && field.ends_with('"')) {
      field = trim_blanks(field.substr(1, field.size() - 2));
    }
    if (!field.empty()) fields.push_back(field);
    line.remove_prefix(std::min(length + 1, line.size()));
  }
  return fields;
}

TextLines::TextLines(std::string_view text, std::string name)
    : rest_(without_byte_order_mark(text)), name_(std::move(name)) {
  if (rest_.find('\0') != std::string_view::npos) {
    throw InputError(fmt::format(
        "{}: this is UTF-16, or not a text file; save it as UTF-8, or check the name", name_));
  }
}

bool TextLines::next() {
  line_ = {};
  while (line_.empty() && !rest_.empty()) {
    const auto is_end = [](char letter) { return letter == '\n' || letter == '\r'; };
    const auto length = static_cast<size_t>(std::ranges::find_if(rest_, is_end) - rest_.begin());
    line_ = trim_blanks(rest_.substr(0, length));
    unfinished_ = length == rest_.size();
    rest_.remove_prefix(length);
    if (!unfinished_) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
    ++line_number_;
  }
  return !line_.empty();
}

double TextLines::number(std::string_view field) const {
  const std::optional<double> value = parse_decimal(field);
  if (!value) {
    fail(
        fmt::format("'{:.40}' is not a number; write numbers as in 1234.5, with blanks or tabs "
                    "between them",
                    field));
  }
  return *value;
}

size_t TextLines::count(std::string_view field) const {
  const double value = number(field);
  if (value < 0 || value > 4e9 || value != std::floor(value)) {
    fail(fmt::format("'{}' should be a whole number from 0 to 4000000000; fix the line", field));
  }
  return static_cast<size_t>(value);
}

void TextLines::fail(std::string_view complaint) const {
  throw InputError(fmt::format("{}: {}", place(), complaint));
}

}  // namespace kikudex
