#pragma once

#include <map>
#include <string>
#include <vector>

namespace kikudex {

/// A tag's value, or its column of a loop. Quotes are gone, and an unknown value is empty.
struct CifItem {
  std::vector<std::string> values;
  int line = 0;  ///< Of the tag, or of its loop.
};

/// By tag, in lower case and with underscores for dots.
using CifBlock = std::map<std::string, CifItem>;

/// Throws an InputError that names the line.
std::vector<CifBlock> parse_cif(const std::string& text, const std::string& file_name);

}  // namespace kikudex
