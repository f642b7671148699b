#pragma once

// Bessel functions, and the ratios of them that the von Mises-Fisher (vMF) distribution of unit
// quaternions needs. Its density is C(kappa) exp(kappa m.x), with C = kappa / (4 pi^2 I1(kappa)).

namespace kikudex {

/// Identical samples have an infinite concentration; this stands in for it.
inline constexpr double max_concentration = 1e6;

/// exp(-|x|) I_order(x), the modified Bessel function of the first kind, for orders 0 to 2.
double scaled_bessel_i(int order, double x);

/// A(kappa) = I2 / I1: the expected length of the mean of vMF samples.
double mean_resultant_length(double kappa);

/// The kappa with A(kappa) = resultant, from 0 to max_concentration.
double concentration(double resultant);

/// log C(kappa) + kappa: the log density at the mean. At a distance d from the mean, the log
/// density is this less kappa d^2 / 2, a form in which no large terms cancel.
double log_peak_density(double kappa);

}  // namespace kikudex
