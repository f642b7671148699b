// How one source serves GPUs and CPUs. A work-group of GROUP items takes one image or row, and each
// item takes LANES neighbouring values at a time. A GPU has many items of one lane, and a CPU one
// item of many lanes. Both numbers are fixed for a device, and so is the order of every sum.
//
// Launch:  a GROUP_KERNEL has local (GROUP), and one group for each image.

#define JOINED(a, b) a##b
#define JOIN(a, b) JOINED(a, b)
#define INLINE static inline __attribute__((always_inline))
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void

#if GROUP == 1
#define ITEM 0
#define SYNCHRONIZE(fence)
#else
#define ITEM ((uint)get_local_id(0))
#define SYNCHRONIZE(fence) barrier(fence)
#endif

#define FOR_OWN_LANES(i, count) for (uint i = ITEM * LANES; i < (count); i += GROUP * LANES)

#if LANES == 1
typedef float floats;
typedef int ints;
#define to_floats convert_float
#define to_ints convert_int
#define load_lanes(from) (*(from))
#define store_lanes(values, to) (*(to) = (values))
#else
typedef JOIN(float, LANES) floats;
typedef JOIN(int, LANES) ints;
#define to_floats JOIN(convert_float, LANES)
#define to_ints JOIN(convert_int, LANES)
#define load_lanes(from) JOIN(vload, LANES)(0, from)
#define store_lanes(values, to) JOIN(vstore, LANES)(values, 0, to)
#endif

constant int lane_numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// In these three, `left` values remain, at least one. Lanes beyond them are zero.

INLINE floats only(floats values, uint left) {
  return load_lanes(lane_numbers) < (int)left ? values : (floats)0.0f;
}

INLINE floats load(global const float* from, uint left) {
  if (LANES == 1 || left >= LANES) return load_lanes(from);
  float lanes[LANES];
  for (uint lane = 0; lane < LANES; ++lane) lanes[lane] = lane < left ? from[lane] : 0.0f;
  return load_lanes(lanes);
}

INLINE void store(floats values, global float* to, uint left) {
  if (LANES == 1 || left >= LANES) {
    store_lanes(values, to);
    return;
  }
  float lanes[LANES];
  store_lanes(values, lanes);
  for (uint lane = 0; lane < left; ++lane) to[lane] = lanes[lane];
}

INLINE ints gather_words(global const int* from, ints places) {
#if LANES == 1
  return from[places];
#else
  // Through volatile, as the compiler would make a gather instruction, which many CPUs run slowly.
  volatile global const int* words = from;
#define FOUR(at) words[(at).x], words[(at).y], words[(at).z], words[(at).w]
#if LANES == 8
  return (ints)(FOUR(places.lo), FOUR(places.hi));
#else
  return (ints)(FOUR(places.s0123), FOUR(places.s4567), FOUR(places.s89ab), FOUR(places.scdef));
#endif
#endif
}

INLINE floats gather(global const float* from, ints places) {
#if LANES == 1
  return from[places];
#else
  return JOIN(as_float, LANES)(gather_words((global const int*)from, places));
#endif
}

// On a CPU the built-in functions are slow, for the sake of NaNs.
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

// Kahan's sum, for the hundreds of thousands of pixels that an image may have.
typedef struct {
  floats sum;
  floats excess;
} LongSum;

INLINE void add(LongSum* total, floats term) {
  const floats corrected = term - total->excess;
  const floats sum = total->sum + corrected;
  total->excess = (sum - total->sum) - corrected;
  total->sum = sum;
}

typedef enum { SUM, MOST } Combination;
#define COMBINED(how, a, b) ((how) == SUM ? (a) + (b) : GREATER(a, b))

INLINE float across_lanes(Combination how, floats values) {
#if LANES == 1
  return values;
#else
#if LANES == 16
  const float8 eight = COMBINED(how, values.lo, values.hi);
#else
  const float8 eight = values;
#endif
  const float4 four = COMBINED(how, eight.lo, eight.hi);
  const float2 two = COMBINED(how, four.lo, four.hi);
  return COMBINED(how, two.x, two.y);
#endif
}

#define BOARD(count) local float board[(count) * (GROUP + 1)]

// Gives every item the group's totals of `count` parts. All items must call it, with a BOARD of at
// least that count. A line of the board has a place for each item and one for their total, which
// also keeps the lines in different banks.
INLINE void combine(Combination how, const floats* parts, uint count, float* totals,
                    local float* board) {
#pragma unroll
  for (uint k = 0; k < count; ++k) totals[k] = across_lanes(how, parts[k]);
#if GROUP > 1
#pragma unroll
  for (uint k = 0; k < count; ++k) board[k * (GROUP + 1) + ITEM] = totals[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint k = ITEM; k < count; k += GROUP) {
    local float* line = board + k * (GROUP + 1);
    float total = line[0];
    for (uint i = 1; i < GROUP; ++i) total = COMBINED(how, total, line[i]);
    line[GROUP] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  // Through volatile, as a compiler may widen a load into places that the next call is writing.
  volatile local const float* line_ends = board + GROUP;
#pragma unroll
  for (uint k = 0; k < count; ++k) totals[k] = line_ends[k * (GROUP + 1)];
#endif
}

INLINE float combine_one(Combination how, floats part, local float* board) {
  float total;
  combine(how, &part, 1, &total, board);
  return total;
}

typedef struct {
  float lowest;
  float highest;
  bool finite;  // If not, the other two mean nothing.
} Range;

// Needs a BOARD(3).
INLINE Range range_of(global const float* values, uint count, local float* board) {
  floats most[3] = {(floats)-INFINITY, (floats)-INFINITY, (floats)0.0f};
  FOR_OWN_LANES(i, count) {
    floats some = load(values + i, count - i);
    some = load_lanes(lane_numbers) < (int)(count - i) ? some : (floats)values[i];
    most[0] = GREATER(-some, most[0]);
    most[1] = GREATER(some, most[1]);
    most[2] = fabs(some) <= FLT_MAX ? most[2] : (floats)1.0f;
  }
  float found[3];
  combine(MOST, most, 3, found, board);
  const Range range = {-found[0], found[1], found[2] == 0.0f};
  return range;
}

// A quaternion's scalar is in lane x.
INLINE float4 hamilton(float4 a, float4 b) {
  return (float4)(a.x * b.x - a.y * b.y - a.z * b.z - a.w * b.w,
                  a.x * b.y + a.y * b.x + a.z * b.w - a.w * b.z,
                  a.x * b.z - a.y * b.w + a.z * b.x + a.w * b.y,
                  a.x * b.w + a.y * b.z - a.z * b.y + a.w * b.x);
}
