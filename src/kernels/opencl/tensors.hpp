#pragma once

#include <memory>

#include "kernels/opencl/runtime.hpp"
#include "kernels/tensor/tensor_ops.hpp"

namespace kikudex::opencl {

/// For buffers with a DeviceStorage, in an in-order queue. `program` is that of tensors.cl.
std::unique_ptr<TensorOps> make_tensor_ops(const cl::CommandQueue& queue,
                                           const cl::Program& program);

}  // namespace kikudex::opencl
