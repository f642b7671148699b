#pragma once

#include <string>
#include <string_view>

#include "core/parameters.hpp"

namespace kikudex {

/// Compact JSON. Bytes of a text that are not UTF-8 are replaced, and a number that is not finite
/// becomes null.
std::string to_json(const Parameters& tree);

/// The text with the same replacement, for other formats that must be UTF-8.
std::string valid_utf8(std::string_view text);

}  // namespace kikudex
