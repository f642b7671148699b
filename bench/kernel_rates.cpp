#include <fmt/format.h>
#include "crystal/symmetry.hpp"
#include "kernels/devices.hpp"
#include "kernels/rates.hpp"
#include "meter.hpp"

namespace kikudex {

void time_kernels(Meter& meter) {
  const auto time = [&](Backend& backend) {
    fmt::print("{}\n", backend.description());
    measure_rates(backend, meter.pool, Symmetry::of_space_group(225).operators(),
                  [&](std::string_view operation, double rate) { meter.print(operation, rate); });
  };
  time(*make_cpu_backend());
  for (const OpenClDevice& device : opencl_devices()) time(*make_opencl_backend(device));
}

}  // namespace kikudex
