// Inner products of patterns and entries, shaped for GPUs: a work-group stages both operands in
// local memory, and each item keeps 8 x 8 scores in registers. Operands and candidates are as
// matches.cl describes, with panels one tile high.
//
// Launch:  local (GROUP_SIDE, GROUP_SIDE); one group per tile of TILE x TILE scores, entries along
//          axis 0.
// Layout:  item (x, y) owns rows 4y..4y+3 and columns 4x..4x+3 of each quarter of the tile, so that
//          neighbouring items read neighbouring float4s of local memory.
// Edges:   any sizes. Every item works through the padding, as all must reach each barrier; padding
//          is never nominated.
// Memory:  2 x DEPTH_STEP x TILE floats of local memory. The next slab is fetched into registers
//          while the present one is multiplied.
// Checked against reference::best_matches.

#define TILE (8 * GROUP_SIDE)
#define SLAB (DEPTH_STEP * TILE / 4)  // In float4s.
#define ITEMS (GROUP_SIDE * GROUP_SIDE)
#define LOADS (SLAB / ITEMS)

kernel __attribute__((reqd_work_group_size(GROUP_SIDE, GROUP_SIDE, 1))) void nominate_matches(
    global const float4* restrict patterns, global const float4* restrict entries,
    uint pattern_count, uint entry_count, uint depth, int first_index, uint keep,
    global const Match* best, global Match* candidates, volatile global uint* candidate_counts) {
  local float4 pattern_slab[SLAB];
  local float4 entry_slab[SLAB];
  const uint x = get_local_id(0);
  const uint y = get_local_id(1);
  const uint item = y * GROUP_SIDE + x;
  const uint slabs = depth / DEPTH_STEP;
  global const float4* a = patterns + get_group_id(1) * slabs * SLAB + item;
  global const float4* b = entries + get_group_id(0) * slabs * SLAB + item;

  float8 scores[8];
  float4 next_a[LOADS], next_b[LOADS];
#pragma unroll
  for (uint r = 0; r < 8; ++r) scores[r] = 0.0f;
#pragma unroll
  for (uint i = 0; i < LOADS; ++i) {
    next_a[i] = a[i * ITEMS];
    next_b[i] = b[i * ITEMS];
  }

  for (uint slab = 0; slab < slabs; ++slab) {
    // The last round fetches its own slab again rather than branch between barriers.
    const size_t next = (size_t)min(slab + 1, slabs - 1) * SLAB;
#pragma unroll
    for (uint i = 0; i < LOADS; ++i) {
      pattern_slab[item + i * ITEMS] = next_a[i];
      entry_slab[item + i * ITEMS] = next_b[i];
      next_a[i] = a[next + i * ITEMS];
      next_b[i] = b[next + i * ITEMS];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < DEPTH_STEP; ++i) {
      const uint line = i * (TILE / 4);
      const float4 upper = pattern_slab[line + y];
      const float4 lower = pattern_slab[line + GROUP_SIDE + y];
      const float8 columns = (float8)(entry_slab[line + x], entry_slab[line + GROUP_SIDE + x]);
      scores[0] += upper.x * columns;
      scores[1] += upper.y * columns;
      scores[2] += upper.z * columns;
      scores[3] += upper.w * columns;
      scores[4] += lower.x * columns;
      scores[5] += lower.y * columns;
      scores[6] += lower.z * columns;
      scores[7] += lower.w * columns;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

#pragma unroll
  for (uint r = 0; r < 8; ++r) {
    const uint pattern = get_group_id(1) * TILE + (r / 4) * (TILE / 2) + 4 * y + r % 4;
    if (pattern >= pattern_count) continue;
    const Match last = best[(size_t)pattern * keep + keep - 1];
    if (!any(scores[r] >= last.score)) continue;
    float row[8];
    vstore8(scores[r], 0, row);
    for (uint c = 0; c < 8; ++c) {
      const uint entry = get_group_id(0) * TILE + (c / 4) * (TILE / 2) + 4 * x + c % 4;
      const int index = first_index + entry;
      if (entry < entry_count && outranks(row[c], index, last)) {
        nominate(row[c], index, pattern, pattern_count, candidates, candidate_counts);
      }
    }
  }
}
