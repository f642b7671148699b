// Inner products of rows in panels one tile high (see matches.cl), shaped for GPUs: a work-group
// stages both operands in local memory, and each item keeps 8 x 8 sums in registers. They are
// written, or with `accumulate` added, to products[first + pattern * pitch + entry].
//
// Launch:  local (GROUP_SIDE, GROUP_SIDE); one group per tile of TILE x TILE products, with the
//          entries along axis 0.
// Layout:  item (x, y) owns rows 4y..4y+3 and columns 4x..4x+3 of each quarter of the tile, so that
//          neighbouring items read neighbouring vectors of local memory.
// Edges:   any sizes. Every item works through the padding, as all must reach each barrier.
// Memory:  2 x DEPTH_STEP x TILE words of local memory. The next slab is fetched into registers
//          while the present one is multiplied.

#define TILE (8 * GROUP_SIDE)
#define SLAB (DEPTH_STEP * TILE / 4)  // In vectors of four words.
#define ITEMS (GROUP_SIDE * GROUP_SIDE)
#define LOADS (SLAB / ITEMS)

// Words and sums are the bits of floats, unless they are `codes`.
INLINE int8 multiply_add(bool codes, int a, int8 b, int8 sum) {
  if (!codes) return as_int8(as_float(a) * as_float8(b) + as_float8(sum));
  return (int8)(DOT4(a, b.s0, sum.s0), DOT4(a, b.s1, sum.s1), DOT4(a, b.s2, sum.s2),
                DOT4(a, b.s3, sum.s3), DOT4(a, b.s4, sum.s4), DOT4(a, b.s5, sum.s5),
                DOT4(a, b.s6, sum.s6), DOT4(a, b.s7, sum.s7));
}

INLINE void multiply_tile(bool codes, local int4* pattern_slab, local int4* entry_slab,
                          global const int4* patterns, global const int4* entries,
                          uint pattern_count, uint entry_count, uint depth, uint accumulate,
                          global float* products, ulong first, uint pitch) {
  const uint x = get_local_id(0);
  const uint y = get_local_id(1);
  const uint item = y * GROUP_SIDE + x;
  const uint slabs = depth / DEPTH_STEP;
  global const int4* a = patterns + get_group_id(1) * slabs * SLAB + item;
  global const int4* b = entries + get_group_id(0) * slabs * SLAB + item;

  int8 sums[8];
  int4 next_a[LOADS], next_b[LOADS];
#pragma unroll
  for (uint r = 0; r < 8; ++r) sums[r] = 0;
#pragma unroll
  for (uint i = 0; i < LOADS; ++i) {
    next_a[i] = a[i * ITEMS];
    next_b[i] = b[i * ITEMS];
  }

  for (uint slab = 0; slab < slabs; ++slab) {
    // The last round fetches its own slab again rather than branch between barriers.
    const uint next = min(slab + 1, slabs - 1) * SLAB;
#pragma unroll
    for (uint i = 0; i < LOADS; ++i) {
      pattern_slab[item + i * ITEMS] = next_a[i];
      entry_slab[item + i * ITEMS] = next_b[i];
      next_a[i] = a[next + i * ITEMS];
      next_b[i] = b[next + i * ITEMS];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
    for (uint i = 0; i < DEPTH_STEP; ++i) {
      const uint line = i * (TILE / 4);
      const int4 upper = pattern_slab[line + y];
      const int4 lower = pattern_slab[line + GROUP_SIDE + y];
      const int8 columns = (int8)(entry_slab[line + x], entry_slab[line + GROUP_SIDE + x]);
      sums[0] = multiply_add(codes, upper.x, columns, sums[0]);
      sums[1] = multiply_add(codes, upper.y, columns, sums[1]);
      sums[2] = multiply_add(codes, upper.z, columns, sums[2]);
      sums[3] = multiply_add(codes, upper.w, columns, sums[3]);
      sums[4] = multiply_add(codes, lower.x, columns, sums[4]);
      sums[5] = multiply_add(codes, lower.y, columns, sums[5]);
      sums[6] = multiply_add(codes, lower.z, columns, sums[6]);
      sums[7] = multiply_add(codes, lower.w, columns, sums[7]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

#pragma unroll
  for (uint r = 0; r < 8; ++r) {
    const uint pattern = get_group_id(1) * TILE + (r / 4) * (TILE / 2) + 4 * y + r % 4;
    if (pattern >= pattern_count) continue;
    global float* to = products + first + (size_t)pattern * pitch;
    float row[8];
    vstore8(codes ? convert_float8(sums[r]) : as_float8(sums[r]), 0, row);
#pragma unroll
    for (uint c = 0; c < 8; ++c) {
      const uint entry = get_group_id(0) * TILE + (c / 4) * (TILE / 2) + 4 * x + c % 4;
      if (entry < entry_count) to[entry] = accumulate ? to[entry] + row[c] : row[c];
    }
  }
}

#define PRODUCT_KERNEL(name, codes)                                                               \
  kernel __attribute__((reqd_work_group_size(GROUP_SIDE, GROUP_SIDE, 1))) void name(              \
      global const int4* restrict patterns, global const int4* restrict entries,                  \
      uint pattern_count, uint entry_count, uint depth, uint accumulate,                          \
      global float* restrict products, ulong first, uint pitch) {                                 \
    local int4 pattern_slab[SLAB];                                                                \
    local int4 entry_slab[SLAB];                                                                  \
    multiply_tile(codes, pattern_slab, entry_slab, patterns, entries, pattern_count, entry_count, \
                  depth, accumulate, products, first, pitch);                                     \
  }

PRODUCT_KERNEL(multiply_floats, false)
PRODUCT_KERNEL(multiply_codes, true)
