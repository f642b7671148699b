#pragma once

#include <memory>

#include "kernels/opencl/runtime.hpp"
#include "kernels/tensor/tensor_ops.hpp"

namespace kikudex::opencl {

/// For buffers with a DeviceStorage, in an in-order queue. The kernels are a program of their own,
/// which is built when the first is needed.
std::unique_ptr<TensorOps> make_tensor_ops(const cl::CommandQueue& queue);

}  // namespace kikudex::opencl
