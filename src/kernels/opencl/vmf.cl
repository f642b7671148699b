// The von Mises-Fisher mean and concentration under symmetry, by EM, in float32.
//
// Launch:  global (set_count or more); any local size. One item fits one set.
// Layout:  samples and weights are [set][sample]; a quaternion's scalar is in lane x.
// Defines: FIRST_KAPPA, MAX_KAPPA, TOLERANCE.
// Digits:  a concentration of 1e6 is a resultant 1.5e-6 short of 1, which a float cannot hold. So
//          everything is summed as small differences from the present mean.
// Checked against reference::fit_vmf.

typedef struct {
  float4 mean;
  float kappa;
  float log_likelihood;
} Fit;

float4 conjugate(float4 q) { return (float4)(q.x, -q.yzw); }

// I2 / I1 up to kappa = 40, by its continued fraction, in which nothing cancels.
float resultant_length(float kappa) {
  float ratio = 0.0f;
  for (int order = 48; order >= 2; --order) ratio = kappa / (2 * order + kappa * ratio);
  return ratio;
}

// The kappa whose resultant length is `resultant`; `shortfall` is 1 less that.
float concentration(float resultant, float shortfall) {
  const float square = resultant * resultant;
  if (shortfall < 0.04f) {
    // Solves shortfall = 3/(2k) - 3/(8k^2) - 3/(8k^3) - ... as a series in the shortfall.
    if (shortfall * MAX_KAPPA <= 1.5f) return MAX_KAPPA;
    return 1.5f / shortfall - 0.25f - shortfall * (0.2083333f + 0.2222222f * shortfall);
  }
  if (resultant < 1e-4f) return 4.0f * resultant;
  float kappa = resultant * (4.0f - square) / (1.0f - square);
  for (int step = 0; step < 3; ++step) {
    const float a = resultant_length(kappa);
    kappa -= (a - resultant) / (1.0f - a * a - 3.0f * a / kappa);
  }
  return kappa;
}

// log C(kappa) + kappa.
float log_peak_density(float kappa) {
  if (kappa > 30.0f) {
    const float t = 1.0f / kappa;
    const float scaled_i1 = 1.0f - t * (3.0f / 8 + t * (15.0f / 128 + t * (105.0f / 1024)));
    return 1.5f * log(kappa / (2.0f * M_PI_F)) - log(scaled_i1);
  }
  float term = 0.5f, i1_over_kappa = 0.5f;
  for (int k = 1; term > 1e-8f * i1_over_kappa; ++k) {
    term *= kappa * kappa / (4 * k * (k + 1));
    i1_over_kappa += term;
  }
  return kappa - log(4.0f * M_PI_F * M_PI_F * i1_over_kappa);
}

// One iteration: sets the log-likelihood of `fit` and returns its successor.
Fit improve(Fit* fit, global const float4* samples, global const float* weights, uint count,
            float total_weight, global const float4* operators, uint operator_count) {
  float4 offset = 0.0f;  // Weighted means of (moved sample - mean), and of its square.
  float spread = 0.0f;
  float log_likelihood = 0.0f;
  for (uint i = 0; i < count; ++i) {
    if (!(weights[i] > 0.0f)) continue;
    // A softmax in one pass: the sums are rescaled whenever a nearer equivalent turns up.
    float nearest = 4.0f, sum = 0.0f, own_spread = 0.0f;
    float4 own_offset = 0.0f;
    for (uint j = 0; j < operator_count; ++j) {
      float4 moved = hamilton(conjugate(operators[j]), samples[i]);
      for (int side = 0; side < 2; ++side, moved = -moved) {
        const float4 difference = moved - fit->mean;
        const float square = dot(difference, difference);
        const float exponent = 0.5f * fit->kappa * (nearest - square);
        if (exponent < -20.0f) continue;
        const float small = exp(-fabs(exponent));
        const float old_share = exponent > 0.0f ? small : 1.0f;
        const float new_share = exponent > 0.0f ? 1.0f : small;
        nearest = fmin(nearest, square);
        sum = sum * old_share + new_share;
        own_offset = own_offset * old_share + new_share * difference;
        own_spread = own_spread * old_share + new_share * square;
      }
    }
    const float weight = weights[i] / total_weight;
    log_likelihood += weight * (log(sum) - 0.5f * fit->kappa * nearest);
    offset += weight / sum * own_offset;
    spread += weight / sum * own_spread;
  }
  fit->log_likelihood = log_likelihood + log_peak_density(fit->kappa) - log(2.0f * operator_count);

  // For unit vectors, 1 - |mean + offset|^2 = spread - |offset|^2.
  const float4 resultant = fit->mean + offset;
  const float size = sqrt(dot(resultant, resultant));
  Fit next;
  next.mean = size > 0.0f ? resultant / size : fit->mean;
  next.kappa = concentration(size, (spread - dot(offset, offset)) / (1.0f + size));
  next.log_likelihood = -INFINITY;
  return next;
}

kernel void fit_vmf(global const float4* samples, global const float* weights, uint set_count,
                    uint count, global const float4* operators, uint operator_count, uint starts,
                    uint max_iterations, global float4* means, global float2* measures) {
  const size_t set = get_global_id(0);
  if (set >= set_count) return;
  samples += set * count;
  weights += set * count;
  float total_weight = 0.0f;
  uint used = 0;
  for (uint i = 0; i < count; ++i) {
    if (!(weights[i] > 0.0f)) continue;
    total_weight += weights[i];
    ++used;
  }

  Fit best = {(float4)(1.0f, 0.0f, 0.0f, 0.0f), 0.0f, -INFINITY};
  starts = min(starts, used);
  for (uint i = 0, rank = 0, start = 0; start < starts; ++i) {
    if (!(weights[i] > 0.0f) || rank++ != start * used / starts) continue;
    ++start;
    Fit fit = {samples[i], FIRST_KAPPA, -INFINITY};
    float before = -INFINITY;
    for (uint iteration = 0;; ++iteration) {
      const Fit next =
          improve(&fit, samples, weights, count, total_weight, operators, operator_count);
      if (iteration == max_iterations || fit.log_likelihood - before < TOLERANCE) break;
      before = fit.log_likelihood;
      fit = next;
    }
    if (fit.log_likelihood > best.log_likelihood + TOLERANCE) best = fit;
  }
  means[set] = best.mean;
  measures[set] = (float2)(best.kappa, best.log_likelihood);
}
