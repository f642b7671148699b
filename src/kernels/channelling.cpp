#include "kernels/channelling.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "kernels/cpu/products.hpp"
#include "kernels/cpu/simd.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {
namespace {

// With the rates scaled to eigenvalues from -1 to 1, amplitudes are sampled at this interval. The
// yield has frequencies of up to 2, so none of them aliases to a constant.
constexpr double sample_step = 1.5;
/// A series covers this many samples, and then starts again, since absorption makes its terms grow.
constexpr size_t series_samples = 12;
constexpr size_t series_terms = 30;

/// exp(i t x) is the sum of these times T_n(x). A column for each sample's t.
const ComplexMatrix& series_coefficients() {
  static const ComplexMatrix table = [] {
    ComplexMatrix made;
    made.reset({series_terms, series_samples});
    for (size_t k = 0; k < series_samples; ++k) {
      std::complex<double> power = 1;
      for (size_t n = 0; n < series_terms; ++n, power *= std::complex<double>(0, 1)) {
        const double bessel =
            std::cyl_bessel_j(static_cast<double>(n), sample_step * static_cast<double>(k + 1));
        made.set(n, k, std::complex<float>((n == 0 ? 1 : 2) * bessel * power));
      }
    }
    return made;
  }();
  return table;
}

/// Rates whose real parts lie within `radius` of `centre`.
struct Spectrum {
  float centre = 0;
  float radius = 0;
};

/// A guess from the diagonal and the first beam's couplings; a true bound would be far too wide.
Spectrum likely_spectrum(const ComplexMatrix& rates, const DepthProfile& profile) {
  float lowest = rates(0, 0).real(), highest = lowest, coupling = 0;
  for (size_t g = 1; g < rates.shape().rows; ++g) {
    lowest = std::min(lowest, rates(g, g).real());
    highest = std::max(highest, rates(g, g).real());
    coupling += std::norm(rates(g, 0));
  }
  const float radius = (highest - lowest) / 2 + 1.2F * std::sqrt(coupling);
  // The profile itself needs some samples too.
  return {(highest + lowest) / 2,
          std::max(radius, static_cast<float>(sample_step * series_samples / profile.deepest()))};
}

/// Fills the other columns with T_n(rates) times the first. False if they grow without bound.
bool chebyshev_terms(const ComplexMatrix& rates, Spectrum spectrum, ComplexMatrix& terms) {
  const size_t height = terms.height();
  for (size_t n = 1; n < series_terms; ++n) {
    const float* last = terms.column(n - 1);
    const float* before = terms.column(n > 1 ? n - 2 : 0);
    const float factor = (n > 1 ? 2.0F : 1.0F) / spectrum.radius;
    const float shift = -factor * spectrum.centre, keep = n > 1 ? 1 : 0;
    float* next = terms.column(n);
    for (size_t i = 0; i < 2 * height; ++i) next[i] = shift * last[i] - keep * before[i];
    cpu::add_complex_product(rates.column(0), {height, rates.shape().columns}, last, last + height,
                             factor, next);
  }
  float size = 0;
  for (size_t g = 0; g < terms.shape().rows; ++g) size += std::norm(terms(g, series_terms - 1));
  return size < 3000;
}

std::optional<double> try_yield(const ComplexMatrix& rates, const ComplexMatrix& sources,
                                const DepthProfile& profile, Spectrum spectrum) {
  thread_local ComplexMatrix terms, samples, scattered;
  const size_t beams = rates.shape().rows;
  const double step = sample_step / spectrum.radius;
  terms.reset({beams, series_terms});
  terms.set(0, 0, 1);
  double done = profile.share(step / 2);
  double yield = done * sources(0, 0).real();
  for (double depth = step / 2; depth < profile.deepest();) {
    if (!chebyshev_terms(rates, spectrum, terms)) return std::nullopt;
    samples.reset({beams, series_samples});
    scattered.reset(samples.shape());
    add_product(terms, series_coefficients(), samples);
    add_product(sources, samples, scattered);
    const size_t length = 2 * samples.height();
    for (size_t k = 0; k < series_samples; ++k) {
      depth += step;
      const double weight = profile.share(depth) - done;
      done += weight;
      yield += weight * cpu::dot({samples.column(k), length}, {scattered.column(k), length});
    }
    std::copy_n(samples.column(series_samples - 1), length, terms.column(0));
  }
  return yield;
}

}  // namespace

void add_product(const ComplexMatrix& a, const ComplexMatrix& b, ComplexMatrix& sum) {
  if (a.shape().columns == 0) return;
  for (size_t c = 0; c < b.shape().columns; ++c) {
    cpu::add_complex_product(a.column(0), {a.height(), a.shape().columns}, b.column(c),
                             b.column(c) + b.height(), 1, sum.column(c));
  }
}

double DepthProfile::share(double depth_angstrom) const {
  const double place = depth_angstrom / step_angstrom;
  const auto bin = static_cast<size_t>(place);
  if (bin + 1 >= share_within.size()) return 1;
  return std::lerp(share_within[bin], share_within[bin + 1], place - static_cast<double>(bin));
}

double channelling_yield(const ComplexMatrix& rates, const ComplexMatrix& sources,
                         const DepthProfile& profile) {
  Spectrum spectrum = likely_spectrum(rates, profile);
  for (int attempt = 0; attempt < 20; ++attempt, spectrum.radius *= 1.4F) {
    if (const std::optional<double> yield = try_yield(rates, sources, profile, spectrum))
      return *yield;
  }
  throw InputError(
      "the Bloch-wave calculation for this crystal diverges; check its atoms and occupancies");
}

}  // namespace kikudex
