#pragma once

#include <vector>

#include "kernels/operands.hpp"

namespace kikudex::cpu {

std::vector<VmfFit> fit_vmf(const VmfProblem& problem);

}  // namespace kikudex::cpu
