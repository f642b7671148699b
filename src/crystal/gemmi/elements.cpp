#include "crystal/gemmi/elements.hpp"

#include <gemmi/c4322.hpp>

namespace kikudex {

int atomic_number(const std::string& symbol) {
  return symbol.empty() || symbol.size() > 2 ? 0 : gemmi::Element(symbol).atomic_number();
}

std::string element_symbol(int atomic_number) { return gemmi::Element(atomic_number).name(); }

std::array<GaussianTerm, 5> scattering_terms(int atomic_number) {
  const auto& table = gemmi::C4322<double>::get(gemmi::Element(atomic_number).elem);
  std::array<GaussianTerm, 5> terms;
  for (int i = 0; i < 5; ++i) terms[i] = {table.a(i), table.b(i)};
  return terms;
}

}  // namespace kikudex
