#pragma once

#include "config/config.hpp"

namespace kikudex {

/// Warns of each value in the config that differs from the scan's file. The pattern centre is left
/// out, since it is checked against the patterns themselves.
void warn_of_contradictions(const Config& config, const ScanFile& scan, Monitor& monitor);

}  // namespace kikudex
