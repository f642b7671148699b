#include "run/fit/fit_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/matrix3.hpp"
#include "io/toml/file.hpp"

namespace kikudex {

std::string describe_rotation(const Quaternion& q) {
  const Vector3 axis = normalized(scaled(Vector3{q.x, q.y, q.z}, q.w < 0 ? -1 : 1));
  return fmt::format("{:.1f} deg about [{:.2f}]", to_degrees(rotation_radians(q)),
                     fmt::join(axis, ", "));
}

std::string describe_fault(const Fault& fault) {
  std::string text = fmt::format("\nProblem: {}.\n", fault.cause);
  for (const Parameters& fix : fault.fixes)
    text += fmt::format("{}\n{}",
                        &fix == fault.fixes.data() ? "Put this in the config:\n" : "# or instead",
                        to_toml(fix));
  return text;
}

std::string format_pc(const PatternCentre& pc) {
  return fmt::format("[{:.4f}, {:.4f}, {:.4f}]", pc.x, pc.y, pc.z);
}

std::string format_gradient(const std::array<Vector3, 2>& gradient) {
  return fmt::format("[[{:.3e}], [{:.3e}]]", fmt::join(gradient[0], ", "),
                     fmt::join(gradient[1], ", "));
}

}  // namespace kikudex
