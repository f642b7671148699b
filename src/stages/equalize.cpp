#include <algorithm>
#include "stages/stage.hpp"

namespace kikudex {

namespace {

Stage make_equalize(StageSetup& setup) {
  const size_t regions = setup["regions"].whole_number(1, 1000);
  return {.forward =
              [=](const Pass& pass, Buffer& x) {
                const size_t longest = std::max(x.shape().rows, x.shape().columns);
                pass.backend.equalize(x, std::max<size_t>((longest + regions) / (2 * regions), 1));
              },
          .effect_on_simulated = "equalize " + std::to_string(regions) + ";"};
}

}  // namespace

std::vector<StageKind> equalize_stages() {
  return {
      {"equalize",
       "Adaptive histogram equalisation, to the range 0 to 1",
       {{"regions", "tiles along the longer side; EMsoft's nregions", 10}},
       make_equalize},
  };
}

}  // namespace kikudex
