#include "crystal/gemmi/cif_items.hpp"

#include <algorithm>
#include <gemmi/cif.hpp>
#include <regex>
#include <sstream>
#include <string_view>

#include "kikudex/errors.hpp"

namespace kikudex {
namespace {

/// Some programs write "_tag R -3 m", without the quotes that CIF demands.
std::string with_quotes(const std::string& line) {
  static const std::regex bare(R"(\s*(_\S+)\s+([^\s'"#_]\S*(?:\s+[^\s#_]\S*)+)\s*(#.*)?\s*)");
  std::smatch parts;
  if (line.size() > 200 || !std::regex_match(line, parts, bare)) return line;
  return parts.str(1) + " \"" + parts.str(2) + "\"";
}

/// CIF 1.1 allows only ASCII, but the names of people, places and minerals often hold more. Each
/// such byte, and "~" itself, passes through the parser as "~" and its three digits.
std::string as_ascii(const std::string& line) {
  std::string ascii;
  for (const char letter : line) {
    const auto byte = static_cast<unsigned char>(letter);
    ascii += byte >= '~' ? '~' + std::to_string(byte) : std::string(1, letter);
  }
  return ascii;
}

std::string from_ascii(std::string_view ascii) {
  std::string text;
  for (size_t at = 0; at < ascii.size(); at += ascii[at] == '~' ? 4 : 1)
    text += ascii[at] == '~' ? static_cast<char>(std::stoi(std::string(ascii.substr(at + 1, 3))))
                             : ascii[at];
  return text;
}

std::string as_strict_cif(std::string text) {
  // Old Macintosh files end their lines so.
  if (text.find('\n') == std::string::npos) std::replace(text.begin(), text.end(), '\r', '\n');
  std::istringstream lines(text.rfind("\xEF\xBB\xBF", 0) == 0 ? text.substr(3) : text);
  std::string strict;
  bool in_text_field = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.rfind(';', 0) == 0) in_text_field = !in_text_field;
    strict += as_ascii(in_text_field ? line : with_quotes(line)) + '\n';
  }
  return strict;
}

void add_item(CifBlock& block, const std::string& tag, CifItem item) {
  std::string key = gemmi::to_lower(tag);
  std::replace(key.begin(), key.end(), '.', '_');
  CifItem& known = block.items[key];
  if (known.is_blank()) {
    known = std::move(item);
  } else if (!item.is_blank() && item.values != known.values) {
    known.conflicting_line = item.line;
  }
}

std::string unquoted(const std::string& value) {
  return from_ascii(gemmi::trim_str(gemmi::cif::as_string(value)));
}

CifBlock items_of(const gemmi::cif::Block& block) {
  CifBlock items{block.name, {}};
  for (const gemmi::cif::Item& item : block.items) {
    if (item.type == gemmi::cif::ItemType::Pair) {
      add_item(items, item.pair[0], {{unquoted(item.pair[1])}, item.line_number});
    } else if (item.type == gemmi::cif::ItemType::Loop) {
      const size_t width = item.loop.tags.size();
      for (size_t column = 0; column < width; ++column) {
        CifItem own{{}, item.line_number};
        for (size_t i = column; i < item.loop.values.size(); i += width)
          own.values.push_back(unquoted(item.loop.values[i]));
        add_item(items, item.loop.tags[column], std::move(own));
      }
    }
  }
  return items;
}

}  // namespace

bool CifItem::is_blank() const {
  return std::all_of(values.begin(), values.end(),
                     [](const std::string& value) { return value.empty(); });
}

std::vector<CifBlock> parse_cif(const std::string& text, const std::string& file_name) {
  const std::string strict = as_strict_cif(text);
  std::vector<CifBlock> blocks;
  try {
    // read_memory() would refuse a tag that is repeated or has no value.
    gemmi::cif::Document document;
    document.source = file_name;
    gemmi::cif::parse_input(document, tao::pegtl::memory_input<>(strict, file_name));
    for (const gemmi::cif::Block& block : document.blocks) blocks.push_back(items_of(block));
  } catch (const std::runtime_error& error) {
    throw InputError(
        std::string(error.what()) +
        "; this is not valid CIF, so fix that line, or save the file again as plain UTF-8 text");
  }
  return blocks;
}

}  // namespace kikudex
