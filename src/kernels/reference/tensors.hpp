#pragma once

#include "kernels/tensor/tensor_ops.hpp"

namespace kikudex::reference {

/// The plain definition of each core, on the buffers of the CPU back end.
TensorOps& tensor_ops();

}  // namespace kikudex::reference
