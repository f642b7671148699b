#pragma once

#include <string>

#include "core/parameters.hpp"

namespace kikudex {

/// Compact JSON. Bytes of a text that are not UTF-8 are replaced, and a number that is not finite
/// becomes null.
std::string to_json(const Parameters& tree);

}  // namespace kikudex
