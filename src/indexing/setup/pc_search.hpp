#pragma once

#include "indexing/phases.hpp"
#include "indexing/preprocess/scan_reader.hpp"

namespace kikudex {

/// The pattern centres that suit the sample's sharpest patterns, without any start. The best one is
/// first, and any others fit almost as well. The search covers PCx from 0.25 to 0.75, PCy from -0.1
/// to 1, and PCz from 0.33 to 1.2. There is a candidate even if no pattern has bands.
std::vector<PatternCentre> search_pattern_centre(const ScanReader& reader,
                                                 const PatternModel& model);

}  // namespace kikudex
