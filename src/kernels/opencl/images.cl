// The operations of Backend on images and rows, a work-group for each; see group.cl.
//
// Layout:  `pixels` lists the places in an image of the `count` pixels that a mask uses, and
//          repeats the last of them to fill whole LANES.
// Edges:   any sizes.
// Checked against kernels/reference.

INLINE floats load_listed(global const float* image, global const int* pixels) {
#if LANES > 1
  const bool in_one_run =
      pixels[LANES - 1] - pixels[0] == LANES - 1 && pixels[LANES - 1] != pixels[LANES - 2];
  if (in_one_run) return load_lanes(image + pixels[0]);
#endif
  return gather(image, load_lanes(pixels));
}

GROUP_KERNEL screen(global const float* images, uint size, global const int* pixels, uint count,
                    global uchar* usable) {
  BOARD(3);
  global const float* image = images + get_group_id(0) * size;
  const bool finite = range_of(image, size, board).finite;
  floats most[2] = {(floats)-INFINITY, (floats)-INFINITY};
  FOR_OWN_LANES(i, count) {
    const floats values = load_listed(image, pixels + i);
    most[0] = GREATER(-values, most[0]);
    most[1] = GREATER(values, most[1]);
  }
  float ends[2];
  combine(MOST, most, 2, ends, board);
  floats at_ends[2] = {(floats)0.0f, (floats)0.0f};
  FOR_OWN_LANES(i, count) {
    const floats values = load_listed(image, pixels + i);
    const floats one = only(1.0f, count - i);
    at_ends[0] += values == -ends[0] ? one : (floats)0.0f;
    at_ends[1] += values == ends[1] ? one : (floats)0.0f;
  }
  float counts[2];
  combine(SUM, at_ends, 2, counts, board);
  const ulong lowest = (uint)counts[0], highest = (uint)counts[1];
  if (ITEM == 0) {
    usable[get_group_id(0)] =
        finite && 4 * highest < 3UL * count && 100 * (lowest + highest) < 99UL * count;
  }
}

INLINE void take_out(global float* image, global const float* background, uint size, uint divide) {
  FOR_OWN_LANES(i, size) {
    const floats own = load(image + i, size - i), other = load(background + i, size - i);
    if (divide) {
      store(other > 0.0f ? own / other : (floats)1.0f, image + i, size - i);
    } else {
      store(own - other, image + i, size - i);
    }
  }
}

GROUP_KERNEL remove_background(global float* images, uint size, global const float* background,
                               uint divide) {
  take_out(images + get_group_id(0) * size, background, size, divide);
}

// product = a b, by the whole group. An item takes LANES columns of four rows. Where a row is not
// a whole number of those, its last lanes overlap the ones before.
static void multiply_small(global const float* a, global const float* b, uint rows, uint depth,
                           uint columns, global float* product) {
  const uint width = min(columns, (uint)LANES);
  const uint across = (columns + LANES - 1) / LANES;
  for (uint task = ITEM; task < (rows + 3) / 4 * across; task += GROUP) {
    const uint row = task / across * 4;
    const uint column = min(task % across * LANES, columns - width);
    global const float* lines[4];
    floats sums[4];
#pragma unroll
    for (uint r = 0; r < 4; ++r) {
      lines[r] = a + min(row + r, rows - 1) * depth;
      sums[r] = 0.0f;
    }
    for (uint k = 0; k < depth; ++k) {
      const floats values = load(b + k * columns + column, width);
#pragma unroll
      for (uint r = 0; r < 4; ++r) sums[r] += lines[r][k] * values;
    }
#pragma unroll
    for (uint r = 0; r < 4; ++r) {
      if (row + r < rows) store(sums[r], product + (row + r) * columns + column, width);
    }
  }
}

// The matrices are those of a LowPass. `used` and `gain` are read only if `masked`.
//
// Memory:  for each image, `scratch` has room for the image, and for `down` rows of its columns and
//          `across` more.
GROUP_KERNEL remove_low_pass(global float* images, uint rows, uint columns, uint down, uint across,
                             global const float* row_analysis, global const float* row_synthesis,
                             global const float* column_analysis,
                             global const float* column_synthesis, uint masked,
                             global const float* used, global const float* gain, uint divide,
                             global float* scratch) {
  BOARD(3);
  const uint size = rows * columns;
  global float* image = images + get_group_id(0) * size;
  global float* smooth = scratch + get_group_id(0) * (size + down * (columns + across));
  global float* half_way = smooth + size;
  global float* waves = half_way + down * columns;

  // Subtracting a constant changes no difference, and keeps a flat image exactly flat.
  const float lowest = range_of(image, size, board).lowest;
  const float level = divide ? LESSER(lowest, 0.0f) : image[size / 2];
  SYNCHRONIZE(CLK_GLOBAL_MEM_FENCE);
  FOR_OWN_LANES(i, size) {
    const floats values = load(image + i, size - i) - level;
    store(masked ? values * load(used + i, size - i) : values, image + i, size - i);
  }
  SYNCHRONIZE(CLK_GLOBAL_MEM_FENCE);
  multiply_small(row_analysis, image, down, rows, columns, half_way);
  SYNCHRONIZE(CLK_GLOBAL_MEM_FENCE);
  multiply_small(half_way, column_analysis, down, columns, across, waves);
  SYNCHRONIZE(CLK_GLOBAL_MEM_FENCE);
  multiply_small(waves, column_synthesis, down, across, columns, half_way);
  SYNCHRONIZE(CLK_GLOBAL_MEM_FENCE);
  multiply_small(row_synthesis, half_way, rows, down, columns, smooth);
  SYNCHRONIZE(CLK_GLOBAL_MEM_FENCE);
  FOR_OWN_LANES(i, masked ? size : 0) {
    store(load(smooth + i, size - i) * load(gain + i, size - i), smooth + i, size - i);
  }
  take_out(image, smooth, size, divide);
}

// The mean of the listed pixels, their mean absolute deviation, and their variance.
INLINE float3 spread_of(global const float* image, global const int* pixels, uint count,
                        local float* board) {
  const float first = image[pixels[0]];
  floats rough = 0.0f;
  FOR_OWN_LANES(i, count) rough += only(load_listed(image, pixels + i) - first, count - i);
  const float mean = first + combine_one(SUM, rough, board) / count;
  floats parts[2] = {(floats)0.0f, (floats)0.0f};
  FOR_OWN_LANES(i, count) {
    const floats values = only(load_listed(image, pixels + i) - mean, count - i);
    parts[0] += GREATER(values, -values);
    parts[1] += values * values;
  }
  float sums[2];
  combine(SUM, parts, 2, sums, board);
  return (float3)(mean, sums[0] / count, sums[1] / count);
}

GROUP_KERNEL clip_outliers(global float* images, uint size, global const int* pixels, uint count,
                           float reach) {
  BOARD(2);
  global float* image = images + get_group_id(0) * size;
  const float3 spread = spread_of(image, pixels, count, board);
  const floats lowest = spread.x - reach * spread.y, highest = spread.x + reach * spread.y;
  SYNCHRONIZE(CLK_GLOBAL_MEM_FENCE);
  FOR_OWN_LANES(i, isfinite(reach * spread.y) ? size : 0) {
    const floats raised = GREATER(lowest, load(image + i, size - i));
    store(LESSER(highest, raised), image + i, size - i);
  }
}

GROUP_KERNEL measure(global const float* images, uint size, global const int* pixels, uint count,
                     global float2* found) {
  BOARD(2);
  const float3 spread = spread_of(images + get_group_id(0) * size, pixels, count, board);
  if (ITEM == 0) found[get_group_id(0)] = (float2)(spread.x, sqrt(spread.z));
}

// The first half of equalisation: moves each image to `levels`, and leaves zeros. One that is flat
// or not finite stays, and is marked in `varied`.
GROUP_KERNEL cut_to_levels(global float* images, uint size, global uchar* levels,
                           global uchar* varied) {
#pragma OPENCL FP_CONTRACT OFF
  BOARD(3);
  global float* image = images + get_group_id(0) * size;
  const Range range = range_of(image, size, board);
  const float scale = 255.0f / (range.highest - range.lowest);
  const bool cut = range.finite && isnormal(scale);
  if (ITEM == 0) varied[get_group_id(0)] = cut;
  for (uint i = ITEM; cut && i < size; i += GROUP) {
    levels[get_group_id(0) * size + i] = (uchar)((image[i] - range.lowest) * scale + 0.5f);
    image[i] = 0.0f;
  }
}

// A tile's share in the blend, `offset` pixels from its edge.
INLINE float tent(uint offset, uint half_width) {
  return min(offset, 2 * half_width - 1 - offset) + 0.5f;
}

// The second half: each item adds the mid-ranks in a tile to its pixels. A launch takes every other
// tile in both directions, from (first_down, first_across), as those do not overlap.
GROUP_KERNEL add_ranks(global float* images, uint rows, uint columns, uint half_width,
                       uint first_down, uint first_across, global const uchar* levels,
                       global const uchar* varied) {
  if (!varied[get_group_id(0)]) return;
  global float* image = images + get_group_id(0) * rows * columns;
  levels += get_group_id(0) * rows * columns;
  const uint down = ((rows + half_width - 1) / half_width + 2 - first_down) / 2;
  const uint across = ((columns + half_width - 1) / half_width + 2 - first_across) / 2;
  for (uint tile = ITEM; tile < down * across; tile += GROUP) {
    const uint y = (tile / across * 2 + first_down) * half_width;
    const uint x = (tile % across * 2 + first_across) * half_width;
    const uint top = max(y, half_width) - half_width, bottom = min(y + half_width, rows);
    const uint left = max(x, half_width) - half_width, right = min(x + half_width, columns);
    int table[256];
    for (uint level = 0; level < 256; ++level) table[level] = 0;
    for (uint r = top; r < bottom; ++r) {
      for (uint c = left; c < right; ++c) ++table[levels[r * columns + c]];
    }
    int below = 0;
    for (uint level = 0; level < 256; ++level) {
      const int equal = table[level];
      table[level] = 2 * below + equal;
      below += equal;
    }
    const float scale = 0.5f / ((float)below * half_width * half_width);
    for (uint r = top; r < bottom; ++r) {
      const float share = scale * tent(r + half_width - y, half_width);
      for (uint c = left; c < right; ++c) {
        image[r * columns + c] +=
            share * tent(c + half_width - x, half_width) * table[levels[r * columns + c]];
      }
    }
  }
}

// A pixel of `bytes` bytes is a uchar, a ushort or a float.
INLINE float pixel_at(global const uchar* image, uint bytes, uint place) {
  return bytes == 1   ? image[place]
         : bytes == 2 ? ((global const ushort*)image)[place]
                      : ((global const float*)image)[place];
}

INLINE void bin_image(global const uchar* images, uint bytes, uint rows, uint columns, uint factor,
                      global float* binned) {
  const uint width = columns / factor, size = rows / factor * width;
  global const uchar* image = images + get_group_id(0) * rows * columns * bytes;
  binned += get_group_id(0) * size;
  if (factor == 1) {
    for (uint i = ITEM; i < size; i += GROUP) binned[i] = pixel_at(image, bytes, i);
    return;
  }
  for (uint i = ITEM; i < size; i += GROUP) {
    const uint corner = (i / width * columns + i % width) * factor;
    float sum = 0.0f;
    for (uint r = 0; r < factor; ++r) {
      for (uint c = 0; c < factor; ++c) sum += pixel_at(image, bytes, corner + r * columns + c);
    }
    binned[i] = sum / (factor * factor);
  }
}

GROUP_KERNEL bin(global const uchar* images, uint bytes, uint rows, uint columns, uint factor,
                 global float* binned) {
  // Each call has a constant, so the loops have no test of the type.
  if (bytes == 1) bin_image(images, 1, rows, columns, factor, binned);
  if (bytes == 2) bin_image(images, 2, rows, columns, factor, binned);
  if (bytes == 4) bin_image(images, 4, rows, columns, factor, binned);
}

// Rows from `first` on, as images of `size` floats that are zero outside the mask.
GROUP_KERNEL spread_rows(global const float* rows, uint first, global const int* pixels, uint count,
                         uint size, global float* images) {
  global const float* row = rows + (first + get_group_id(0)) * count;
  global float* image = images + get_group_id(0) * size;
  for (uint i = ITEM; i < size; i += GROUP) image[i] = 0.0f;
  SYNCHRONIZE(CLK_GLOBAL_MEM_FENCE);
  for (uint i = ITEM; i < count; i += GROUP) image[pixels[i]] = row[i];
}

// Group g adds the rows members[starts[g]] up to members[starts[g + 1]].
GROUP_KERNEL sum_rows(global const float* rows, uint length, global const uint* members,
                      global const uint* starts, global float* sums) {
  FOR_OWN_LANES(i, length) {
    floats sum = 0.0f;
    for (uint k = starts[get_group_id(0)]; k < starts[get_group_id(0) + 1]; ++k)
      sum += load(rows + (size_t)members[k] * length + i, length - i);
    store(sum, sums + get_group_id(0) * length + i, length - i);
  }
}

GROUP_KERNEL make_unit_rows(global const float* images, uint size, global const int* pixels,
                            uint count, uint centre, global float* rows, uint first_row,
                            global uchar* usable) {
  BOARD(2);
  global const float* image = images + get_group_id(0) * size;
  global float* row = rows + (first_row + get_group_id(0)) * count;
  const float first = image[pixels[0]];
  floats rough = 0.0f;
  FOR_OWN_LANES(i, count) {
    const floats values = load_listed(image, pixels + i);
    store(values, row + i, count - i);
    rough += only(values - first, count - i);
  }
  // The second pass is about the first one's mean, so a large offset cancels no digits.
  const float mean = first + combine_one(SUM, rough, board) / count;
  const float offset = centre ? mean : 0.0f;
  floats parts[2] = {(floats)0.0f};
  LongSum squares = {(floats)0.0f, (floats)0.0f};
  FOR_OWN_LANES(i, count) {
    const floats values = only(load(row + i, count - i) - offset, count - i);
    parts[0] += values;
    add(&squares, values * values);
  }
  parts[1] = squares.sum;
  float sums[2];
  combine(SUM, parts, 2, sums, board);
  const float rest = centre ? sums[0] / count : 0.0f;
  const float energy = sums[1] - count * rest * rest;
  const bool sound = energy > 0.0f && energy <= FLT_MAX;
  const float scale = 1.0f / sqrt(energy);
  FOR_OWN_LANES(i, count) {
    store(sound ? (load(row + i, count - i) - offset - rest) * scale : (floats)0.0f, row + i,
          count - i);
  }
  if (ITEM == 0) usable[get_group_id(0)] = sound;
}

GROUP_KERNEL dot_rows(global const float* a, global const float* b, uint length,
                      global const uint2* pairs, global float* scores) {
  BOARD(1);
  global const float* pattern = a + (size_t)pairs[get_group_id(0)].x * length;
  global const float* entry = b + (size_t)pairs[get_group_id(0)].y * length;
  LongSum products = {(floats)0.0f, (floats)0.0f};
  FOR_OWN_LANES(i, length) {
    add(&products, load(pattern + i, length - i) * load(entry + i, length - i));
  }
  const float score = combine_one(SUM, products.sum, board);
  if (ITEM == 0) scores[get_group_id(0)] = score;
}

// Memory:  an image has `padded` floats: its own, and zeros for the longest shift and LANES more.
GROUP_KERNEL autocorrelate(global const float* images, uint size, uint padded,
                           global const uint* shifts, global const float* weights, uint lags,
                           global float* sums) {
  BOARD(1);
  global const float* image = images + get_group_id(0) * padded;
  floats part = 0.0f;
  FOR_OWN_LANES(i, size) {
    floats later = 0.0f;
    for (uint lag = 0; lag < lags; ++lag)
      later += weights[lag] * load_lanes(image + i + shifts[lag]);
    part += load_lanes(image + i) * later;
  }
  const float sum = combine_one(SUM, part, board);
  if (ITEM == 0) sums[get_group_id(0)] = sum;
}
