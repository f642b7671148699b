// Inner products of patterns and entries, shaped for CPUs: one work-item is a whole cache-blocked
// matrix product, with explicit vectors. Operands and candidates are as matches.cl describes.
//
// Launch:  local (1, 1); global (entry tiles, pattern tiles).
// Defines: PATTERN_TILE x ENTRY_TILE scores an item, in blocks of PATTERN_PANEL x ENTRY_PANEL that
//          fill the vector registers. A row of a block is two vectors of type VECTOR.
// Edges:   any sizes. Blocks wholly in the padding are skipped; padding is never nominated.
// Memory:  DEPTH_BLOCK pixels of one entry panel stay in the first-level cache while the tile's
//          pattern panels stream past from the second.
// Checked against reference::best_matches.

#define DEPTH_BLOCK 256
#define VECTORS_PER_ROW (2 * ENTRY_TILE / ENTRY_PANEL)

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void nominate_matches(
    global const float* restrict patterns, global const float* restrict entries, uint pattern_count,
    uint entry_count, uint depth, int first_index, uint keep, global const Match* best,
    global Match* candidates, volatile global uint* candidate_counts) {
  const uint first_entry = get_global_id(0) * ENTRY_TILE;
  const uint first_pattern = get_global_id(1) * PATTERN_TILE;
  const uint columns = min(entry_count - first_entry, (uint)ENTRY_TILE);
  const uint rows = min(pattern_count - first_pattern, (uint)PATTERN_TILE);

  union {
    VECTOR vectors[PATTERN_TILE][VECTORS_PER_ROW];
    float scalars[PATTERN_TILE][ENTRY_TILE];
  } scores;
  for (uint row = 0; row < PATTERN_TILE; ++row) {
    for (uint v = 0; v < VECTORS_PER_ROW; ++v) scores.vectors[row][v] = 0.0f;
  }

  for (uint first = 0; first < depth; first += DEPTH_BLOCK) {
    const uint steps = min(depth - first, (uint)DEPTH_BLOCK);
    for (uint column = 0; column < columns; column += ENTRY_PANEL) {
      for (uint row = 0; row < rows; row += PATTERN_PANEL) {
        global const float* a =
            patterns + (size_t)(first_pattern + row) * depth + (size_t)first * PATTERN_PANEL;
        global const VECTOR* b =
            (global const VECTOR*)(entries + (size_t)(first_entry + column) * depth) + 2 * first;
        VECTOR low[PATTERN_PANEL], high[PATTERN_PANEL];
#pragma unroll
        for (uint r = 0; r < PATTERN_PANEL; ++r) low[r] = high[r] = 0.0f;
        for (uint step = 0; step < steps; step += 4) {
#pragma unroll
          for (uint i = 0; i < 4; ++i, a += PATTERN_PANEL, b += 2) {
#pragma unroll
            for (uint r = 0; r < PATTERN_PANEL; ++r) {
              low[r] += a[r] * b[0];
              high[r] += a[r] * b[1];
            }
          }
        }
#pragma unroll
        for (uint r = 0; r < PATTERN_PANEL; ++r) {
          scores.vectors[row + r][2 * column / ENTRY_PANEL] += low[r];
          scores.vectors[row + r][2 * column / ENTRY_PANEL + 1] += high[r];
        }
      }
    }
  }

  for (uint row = 0; row < rows; ++row) {
    const uint pattern = first_pattern + row;
    const Match last = best[(size_t)pattern * keep + keep - 1];
    for (uint column = 0; column < columns; ++column) {
      const float score = scores.scalars[row][column];
      const int index = first_index + first_entry + column;
      if (outranks(score, index, last)) {
        nominate(score, index, pattern, pattern_count, candidates, candidate_counts);
      }
    }
  }
}
