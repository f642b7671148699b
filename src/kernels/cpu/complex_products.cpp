#include "kernels/cpu/complex_products.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/complex_products.cpp"
#include <hwy/foreach_target.h>  // Compiles this file again for each instruction set.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kikudex::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void add_complex_columns(const float* matrix, Shape shape, const float* x_real,
                         const float* x_imaginary, float factor, float* sum) {
  const hn::CappedTag<float, 8> d;
  const size_t lanes = hn::Lanes(d), height = shape.rows;
  // Two vectors of rows at a time, with the four real products of each kept apart.
  for (size_t first = 0; first < height; first += 2 * lanes) {
    const size_t second = HWY_MIN(first + lanes, height - lanes);
    auto rr0 = hn::Zero(d), ii0 = rr0, ri0 = rr0, ir0 = rr0, rr1 = rr0, ii1 = rr0, ri1 = rr0,
         ir1 = rr0;
    for (size_t c = 0; c < shape.columns; ++c) {
      const auto real = hn::Set(d, x_real[c]), imaginary = hn::Set(d, x_imaginary[c]);
      const auto add = [&](const float* from, auto& rr, auto& ii, auto& ri, auto& ir) HWY_ATTR {
        const auto r = hn::LoadU(d, from), i = hn::LoadU(d, from + height);
        rr = hn::MulAdd(r, real, rr), ii = hn::MulAdd(i, imaginary, ii);
        ri = hn::MulAdd(r, imaginary, ri), ir = hn::MulAdd(i, real, ir);
      };
      add(matrix + 2 * height * c + first, rr0, ii0, ri0, ir0);
      add(matrix + 2 * height * c + second, rr1, ii1, ri1, ir1);
    }
    const auto store = [&](size_t place, auto value) HWY_ATTR {
      hn::StoreU(hn::MulAdd(hn::Set(d, factor), value, hn::LoadU(d, sum + place)), d, sum + place);
    };
    store(first, hn::Sub(rr0, ii0)), store(height + first, hn::Add(ri0, ir0));
    if (second != first)
      store(second, hn::Sub(rr1, ii1)), store(height + second, hn::Add(ri1, ir1));
  }
}

}  // namespace kikudex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kikudex::cpu {

HWY_EXPORT(add_complex_columns);

void add_complex_product(const float* matrix, Shape shape, const float* x_real,
                         const float* x_imaginary, float factor, float* sum) {
  HWY_DYNAMIC_DISPATCH(add_complex_columns)(matrix, shape, x_real, x_imaginary, factor, sum);
}

}  // namespace kikudex::cpu
#endif
