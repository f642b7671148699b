#pragma once

// The text in which commands print a fitted set-up and its faults.

#include <array>
#include <string>

#include "indexing/setup/diagnosis.hpp"
#include "simulation/detector.hpp"

namespace kikudex {

/// As in "60.0 deg about [0.58, 0.58, 0.58]".
std::string describe_rotation(const Quaternion& q);

/// "Problem: ...", and the lines to put in the config.
std::string describe_fault(const Fault& fault);

/// These two give TOML values, for detector.pc and detector.pc_gradient.
std::string format_pc(const PatternCentre& pc);
std::string format_gradient(const std::array<Vector3, 2>& gradient);

}  // namespace kikudex
