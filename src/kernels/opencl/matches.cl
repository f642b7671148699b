// What both shapes of the product kernel share: the layout of their operands, and the running
// top-k.
//
// Panels:      rows are stored in panels of a fixed height, pixel by pixel: value i of row r is at
//              ((r / height) * depth + i) * height + r % height. `depth` is the rows' length
//              rounded up to DEPTH_STEP with zeros, and the number of rows is padded to whole
//              tiles, so the product kernels load without testing bounds.
// Best:        best[pattern * keep + rank], best first; unused places are (-infinity, -1).
// Candidates:  a product kernel compares each score with its pattern's k-th best while it still has
//              it at hand, and lists the few that pass as candidates[slot * pattern_count +
//              pattern]. There is a slot for every entry of a chunk. `merge_candidates` then ranks
//              them. They arrive in any order, but the order of matches is total, so the result is
//              fixed.

typedef struct {
  float score;
  int index;
} Match;

bool outranks(float score, int index, Match other) {
  return score > other.score || (score == other.score && index < other.index);
}

void nominate(float score, int index, uint pattern, uint pattern_count, global Match* candidates,
              volatile global uint* candidate_counts) {
  const uint slot = atomic_inc(candidate_counts + pattern);
  const Match match = {score, index};
  candidates[(size_t)slot * pattern_count + pattern] = match;
}

// Copies rows first_row, ... of a row-major matrix to places first_place, ... of its panels.
//
// Launch:  global (row_count or more, depth / DEPTH_STEP); any local size.
// Edges:   writes the zeros beyond `length`, but not the rows of padding.
kernel void pack_panels(global const float* rows, uint first_row, uint row_count, uint length,
                        uint depth, uint height, uint first_place, global float* panels) {
  const uint row = get_global_id(0);
  if (row >= row_count) return;
  const uint place = first_place + row;
  const uint first = get_global_id(1) * DEPTH_STEP;
  global const float* from = rows + (size_t)(first_row + row) * length;
  global float* to = panels + (size_t)(place / height) * depth * height + place % height;
  for (uint i = first; i < first + DEPTH_STEP; ++i) {
    to[(size_t)i * height] = i < length ? from[i] : 0.0f;
  }
}

// Moves each pattern's candidates into its best matches, and empties its list.
//
// Launch:  global (pattern_count or more); any local size.
kernel void merge_candidates(global const Match* candidates, global uint* candidate_counts,
                             uint pattern_count, uint keep, global Match* best) {
  const uint pattern = get_global_id(0);
  if (pattern >= pattern_count) return;
  global Match* own = best + (size_t)pattern * keep;
  const uint count = candidate_counts[pattern];
  for (uint slot = 0; slot < count; ++slot) {
    const Match match = candidates[(size_t)slot * pattern_count + pattern];
    uint place = keep - 1;
    if (!outranks(match.score, match.index, own[place])) continue;
    for (; place > 0 && outranks(match.score, match.index, own[place - 1]); --place) {
      own[place] = own[place - 1];
    }
    own[place] = match;
  }
  candidate_counts[pattern] = 0;
}
