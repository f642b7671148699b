#pragma once

#include <array>
#include <string>

namespace kikudex {

/// The heaviest element that has a scattering factor.
inline constexpr int last_element = 98;

/// From a symbol in any letter case; 0 if there is no such element. Deuterium is hydrogen.
int atomic_number(const std::string& symbol);

std::string element_symbol(int atomic_number);

/// The electron scattering factor in angstroms is the sum of a exp(-b s^2), where s = |g| / 2.
struct GaussianTerm {
  double a = 0;
  double b = 0;
};

/// Of the neutral atom, from the International Tables, volume C, table 4.3.2.2.
std::array<GaussianTerm, 5> scattering_terms(int atomic_number);

}  // namespace kikudex
