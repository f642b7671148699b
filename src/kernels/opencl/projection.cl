// Projection and refinement, a work-group for each view; see group.cl.
//
// Layout:  a view is the nine floats of a View. `pixels` lists row << 16 | column for `count`
//          pixels, and repeats the last of them to fill whole LANES.
// Defines: the StepLimits of gauss_newton.hpp, in capitals.
// Edges:   any sizes. Places in a master are clamped, whatever the view holds.
// Checked against reference::project and reference::refine.

typedef struct {
  float3 first_pixel, down, right;
} View;

typedef struct {
  floats x, y, z;
} Rays;

INLINE View load_view(global const float* views, size_t number) {
  const View view = {vload3(3 * number, views), vload3(3 * number + 1, views),
                     vload3(3 * number + 2, views)};
  return view;
}

INLINE Rays rays_of(View view, ints pixels) {
  const floats row = to_floats(pixels >> 16), column = to_floats(pixels & 0xffff);
  const Rays rays = {row * view.down.x + (column * view.right.x + view.first_pixel.x),
                     row * view.down.y + (column * view.right.y + view.first_pixel.y),
                     row * view.down.z + (column * view.right.z + view.first_pixel.z)};
  return rays;
}

// The whole part of a place, from 0 to `last`.
INLINE ints corner_of(floats place, int last) {
  const floats positive = GREATER(place, (floats)0.0f);
  return to_ints(LESSER(positive, (floats)last));
}

// (4 / pi) atan(t) for |t| <= 1, within 3e-8 (Abramowitz and Stegun 4.4.49).
INLINE floats scaled_arctangent(floats t) {
  const floats square = t * t;
  floats sum = 0.0028662257f * square - 0.0161657367f;
  sum = sum * square + 0.0429096138f;
  sum = sum * square - 0.0752896400f;
  sum = sum * square + 0.1065626393f;
  sum = sum * square - 0.1420889944f;
  sum = sum * square + 0.1999355085f;
  sum = sum * square - 0.3333314528f;
  return 4.0f / M_PI_F * t * (sum * square + 1.0f);
}

GROUP_KERNEL project_squares(global const float* master, int side, global const float* views,
                             global const int* pixels, uint count, global float* images) {
  const View view = load_view(views, get_group_id(0));
  const float middle = (side - 1) * 0.5f;
  FOR_OWN_LANES(i, count) {
    const Rays ray = rays_of(view, load_lanes(pixels + i));
    // 1 - |z| of the unit vector, in a form that does not cancel near a pole.
    const floats planar = ray.x * ray.x + ray.y * ray.y;
    const floats squared_length = planar + ray.z * ray.z;
    const floats radius =
        middle * sqrt(planar / (sqrt(squared_length) * fabs(ray.z) + squared_length));
    const ints y_leads = fabs(ray.y) > fabs(ray.x);
    const floats lead = y_leads ? ray.y : ray.x;
    const floats slope = (y_leads ? ray.x : ray.y) / GREATER(fabs(lead), (floats)1e-30f);
    const floats along = middle + (lead < 0.0f ? -radius : radius);
    const floats aside = middle + radius * scaled_arctangent(slope);
    const floats row = y_leads ? along : aside, column = y_leads ? aside : along;

    const ints top = corner_of(row, side - 2), left = corner_of(column, side - 2);
    const ints corner = (top + (ray.z < 0.0f ? (ints)side : (ints)0)) * side + left;
    const floats right = column - to_floats(left);
    floats upper = gather(master, corner), lower = gather(master + side, corner);
    upper += (gather(master + 1, corner) - upper) * right;
    lower += (gather(master + side + 1, corner) - lower) * right;
    store(upper + (lower - upper) * (row - to_floats(top)), images + get_group_id(0) * count + i,
          count - i);
  }
}

// Where rays meet a CubeMap.
typedef struct {
  ints on_y, on_z;    // Otherwise the face is across x.
  floats u, w;        // On the face, from -1 to 1.
  floats level;       // From 0 to 255.
  floats by_u, by_w;  // Its slopes, per texel.
} Hits;

#define BY_FACE(hits, for_x, for_y, for_z) ((hits).on_z ? (for_z) : (hits).on_y ? (for_y) : (for_x))

INLINE Hits hits_of(global const int* texels, int side, Rays ray) {
  Hits hits;
  hits.on_y = fabs(ray.y) > fabs(ray.x);
  hits.on_z = fabs(ray.z) > (hits.on_y ? fabs(ray.y) : fabs(ray.x));
  const floats lead = BY_FACE(hits, ray.x, ray.y, ray.z);
  const floats inverse = 1.0f / lead;
  hits.u = BY_FACE(hits, ray.y, ray.z, ray.x) * inverse;
  hits.w = BY_FACE(hits, ray.z, ray.x, ray.y) * inverse;
  const ints first_row = BY_FACE(hits, (ints)0, (ints)(2 * side), (ints)(4 * side)) +
                         (lead < 0.0f ? (ints)side : (ints)0);
  const float middle = side * 0.5f;
  const floats column = hits.u * middle + middle, row = hits.w * middle + middle;
  const ints left = corner_of(column, side - 1), top = corner_of(row, side - 1);
  const floats right = column - to_floats(left), down = row - to_floats(top);

  const ints texel = gather_words(texels, (first_row + top) * side + left);
  const floats top_left = to_floats(texel & 255), bottom_left = to_floats(texel >> 16 & 255);
  const floats top_slope = to_floats(texel >> 8 & 255) - top_left;
  const floats twist = to_floats(texel >> 24 & 255) - bottom_left - top_slope;
  hits.by_u = twist * down + top_slope;
  hits.by_w = twist * right + (bottom_left - top_left);
  hits.level = hits.by_w * down + (top_slope * right + top_left);
  return hits;
}

GROUP_KERNEL project_cube(global const int* texels, int side, float lowest, float step,
                          global const float* views, global const int* pixels, uint count,
                          global float* images) {
  const View view = load_view(views, get_group_id(0));
  FOR_OWN_LANES(i, count) {
    const Hits hits = hits_of(texels, side, rays_of(view, load_lanes(pixels + i)));
    store(hits.level * step + lowest, images + get_group_id(0) * count + i, count - i);
  }
}

// The sums of RegressionSums, in one array.
#define SUM_COUNT 18
#define F(i) (i)
#define YF(i) (4 + (i))
#define FF(i, j) (8 + (i) * ((i) + 1) / 2 + (j))

// The derivatives are per half a face's side.
INLINE void sum_pixels(global const int* texels, int side, View view, global const int* pixels,
                       global const float* pattern, uint count, floats* parts) {
#pragma unroll
  for (uint k = 0; k < SUM_COUNT; ++k) parts[k] = 0.0f;
  FOR_OWN_LANES(first, count) {
    const Hits hits = hits_of(texels, side, rays_of(view, load_lanes(pixels + first)));
    const floats by_u = only(hits.by_u, count - first), by_w = only(hits.by_w, count - first);
    // The ray crossed with the gradient, about the face's two axes and its normal.
    const floats outwards = by_u * hits.u + by_w * hits.w;
    const floats about_u = -(hits.w * outwards + by_w);
    const floats about_w = hits.u * outwards + by_u;
    const floats about_normal = hits.u * by_w - hits.w * by_u;
    // Any constant may be subtracted. One near the usual mean keeps the sums accurate.
    const floats f[4] = {only(hits.level - 64.0f, count - first),
                         BY_FACE(hits, about_normal, about_w, about_u),
                         BY_FACE(hits, about_u, about_normal, about_w),
                         BY_FACE(hits, about_w, about_u, about_normal)};
    const floats y = load(pattern + first, count - first);
#pragma unroll
    for (uint i = 0; i < 4; ++i) {
      parts[F(i)] += f[i];
      parts[YF(i)] += y * f[i];
#pragma unroll
      for (uint j = 0; j <= i; ++j) parts[FF(i, j)] += f[i] * f[j];
    }
  }
}

typedef struct {
  float3 step;  // A rotation vector; zero if there is nothing to climb.
  float score;
  float precision;
  float predicted_gain;  // What the step would add to the squared score.
} Regression;

// Takes the pattern out of its derivatives, which leaves three equations. All is in units of the
// pattern's own variation, so that a float holds the determinant.
INLINE Regression regress(const float* sums, float pixels, float half_side) {
  Regression found = {(float3)0.0f, 0.0f, NAN, 0.0f};
#define COVARIANCE(i, j) (sums[FF(i, j)] - sums[F(i)] * sums[F(j)] / pixels)
  const float energy = COVARIANCE(0, 0);
  if (!(energy > 0.0f)) return found;
  found.score = sums[YF(0)] / sqrt(energy);
  const float3 lean = (float3)(COVARIANCE(1, 0), COVARIANCE(2, 0), COVARIANCE(3, 0)) / energy;
  const float3 a =
      (float3)(COVARIANCE(1, 1), COVARIANCE(2, 1), COVARIANCE(3, 1)) / energy - lean.x * lean;
  const float3 b =
      (float3)(COVARIANCE(2, 1), COVARIANCE(2, 2), COVARIANCE(3, 2)) / energy - lean.y * lean;
  const float3 c =
      (float3)(COVARIANCE(3, 1), COVARIANCE(3, 2), COVARIANCE(3, 3)) / energy - lean.z * lean;
  const float3 target =
      (float3)(sums[YF(1)], sums[YF(2)], sums[YF(3)]) / sqrt(energy) - found.score * lean;
  const float3 bc = cross(b, c), ca = cross(c, a), ab = cross(a, b);
  const float determinant = dot(a, bc);
  const float3 fit = (bc * target.x + ca * target.y + ab * target.z) / determinant;
  const float own_fit = found.score - dot(lean, fit);
  // Five terms are fitted.
  if (pixels <= 5.0f || !(determinant > 0.0f) || !(own_fit > 0.0f) || !isfinite(dot(fit, fit)))
    return found;
  found.step = fit / (own_fit * half_side);
  found.predicted_gain = dot(fit, target);
  const float residual = fmax(1.0f - found.score * found.score - dot(fit, target), 0.0f);
  found.precision =
      sqrt(residual / (pixels - 5.0f) * (bc.x + ca.y + ab.z) / determinant) / (own_fit * half_side);
  return found;
}

INLINE float3 rotated_vector(float3 v, float4 rotation) {
  const float3 twice = 2.0f * cross(rotation.yzw, v);
  return v + rotation.x * twice + cross(rotation.yzw, twice);
}

// The whole iteration of fit_rotation(), for starts `first`, `first` + 1, ... Every item solves the
// same equations, so all leave the loop together. A result is a rotation, a score and a precision.
GROUP_KERNEL refine(global const int* texels, int side, global const float* views,
                    global const int* pixels, uint count, global const float* patterns,
                    global const uint2* pattern_and_nearness, uint first, uint max_steps,
                    global float* results) {
  BOARD(SUM_COUNT);
  const size_t number = first + get_group_id(0);
  const View start = load_view(views, number);
  global const float* pattern = patterns + (size_t)pattern_and_nearness[number].x * count;
  float4 place = (float4)(1.0f, 0.0f, 0.0f, 0.0f), next = place;
  Regression here = {(float3)0.0f, -INFINITY, NAN, 0.0f};
  float limit = LONGEST_STEP, angle = 0.0f, lengthening = 1.0f;
  uint step = 0;
  bool going;
  do {
    const View view = {rotated_vector(start.first_pixel, next), rotated_vector(start.down, next),
                       rotated_vector(start.right, next)};
    floats parts[SUM_COUNT];
    float sums[SUM_COUNT];
    sum_pixels(texels, side, view, pixels, pattern, count, parts);
    combine(SUM, parts, SUM_COUNT, sums, board);
    const Regression there = regress(sums, count, side * 0.5f);
    if (step == 0 || there.score >= here.score) {
      if (step > 0) {
        const float drop = dot(here.step - there.step, here.step) / sqrt(dot(here.step, here.step));
        lengthening = fmax(angle / fmax(drop, angle / MOST_LENGTHENING), 1.0f);
      }
      place = next;
      here = there;
    } else {
      lengthening = 1.0f;
      limit = angle / 2;
    }
    const float size = sqrt(dot(here.step, here.step));
    angle = fmin(lengthening * size, limit);
    going = step++ < max_steps && angle > 0.0f;
    if (going) {
      // Up to a degree, these series are exact in a float.
      const float square = angle * angle;
      const float sine = angle * (0.5f - square / 48);
      next = hamilton((float4)(1.0f - square / 8, here.step * (sine / size)), place);
      const float multiple = pattern_and_nearness[number].y == 0 ? 0.0f
                             : step == 1                         ? FIRST_TRUSTED_PRECISIONS
                                                                 : TRUSTED_PRECISIONS;
      going = angle >= fmax(fmax(SHORTEST_STEP, SHARE_OF_PRECISION * here.precision),
                            fmin(multiple * here.precision, LONGEST_TRUSTED));
      if (!going) place = next;
      if (!going && here.score > 0.0f && here.predicted_gain > 0.0f)
        here.score = fmin(sqrt(here.score * here.score + here.predicted_gain * angle / size), 1.0f);
    }
  } while (going);
  if (ITEM == 0) {
    vstore4(place, 0, results + 6 * number);
    vstore2((float2)(here.score, here.precision), 0, results + 6 * number + 4);
  }
}
