#include "crystal/gemmi/cif_items.hpp"

#include <algorithm>
#include <gemmi/cif.hpp>
#include <regex>
#include <sstream>

#include "core/error.hpp"

namespace kikudex {
namespace {

/// Some programs write "_tag R -3 m", without the quotes that CIF demands.
std::string with_quotes(const std::string& line) {
  static const std::regex bare(R"(\s*(_\S+)\s+([^\s'"#_]\S*(?:\s+[^\s#_]\S*)+)\s*(#.*)?\s*)");
  std::smatch parts;
  if (line.size() > 200 || !std::regex_match(line, parts, bare)) return line;
  return parts.str(1) + " \"" + parts.str(2) + "\"";
}

std::string as_strict_cif(std::string text) {
  // Old Macintosh files end their lines so.
  if (text.find('\n') == std::string::npos) std::replace(text.begin(), text.end(), '\r', '\n');
  std::istringstream lines(text.rfind("\xEF\xBB\xBF", 0) == 0 ? text.substr(3) : text);
  std::string strict;
  bool in_text_field = false;
  for (std::string line; std::getline(lines, line);) {
    // Only the names of people and places hold other bytes than ASCII, and we read none of them.
    std::replace_if(
        line.begin(), line.end(), [](unsigned char byte) { return byte > 127; }, '~');
    if (line.rfind(';', 0) == 0) in_text_field = !in_text_field;
    strict += (in_text_field ? line : with_quotes(line)) + '\n';
  }
  return strict;
}

CifBlock items_of(const gemmi::cif::Block& block) {
  CifBlock items;
  const auto item_for = [&](const std::string& tag, int line) -> CifItem& {
    std::string key = gemmi::to_lower(tag);
    std::replace(key.begin(), key.end(), '.', '_');
    return items[key] = {{}, line};
  };
  for (const gemmi::cif::Item& item : block.items) {
    if (item.type == gemmi::cif::ItemType::Pair) {
      item_for(item.pair[0], item.line_number).values = {
          gemmi::trim_str(gemmi::cif::as_string(item.pair[1]))};
    } else if (item.type == gemmi::cif::ItemType::Loop) {
      const size_t width = item.loop.tags.size();
      for (size_t column = 0; column < width; ++column) {
        CifItem& own = item_for(item.loop.tags[column], item.line_number);
        for (size_t i = column; i < item.loop.values.size(); i += width) {
          own.values.push_back(gemmi::trim_str(gemmi::cif::as_string(item.loop.values[i])));
        }
      }
    }
  }
  return items;
}

}  // namespace

std::vector<CifBlock> parse_cif(const std::string& text, const std::string& file_name) {
  const std::string strict = as_strict_cif(text);
  std::vector<CifBlock> blocks;
  try {
    for (const gemmi::cif::Block& block :
         gemmi::cif::read_memory(strict.data(), strict.size(), file_name.c_str()).blocks) {
      blocks.push_back(items_of(block));
    }
  } catch (const std::runtime_error& error) {
    throw InputError(
        std::string(error.what()) +
        "; this is not valid CIF, so mend that line, or save the file again as plain UTF-8 text");
  }
  return blocks;
}

}  // namespace kikudex
