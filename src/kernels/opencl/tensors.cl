// The cores of TensorOps, which defines each operation and the order of the enumerations here.
//
// Launch:  one axis of at least `items` work-items, in groups of any size; those beyond return at
//          once. An item makes one value, unless its kernel says otherwise.
// Edges:   any sizes. Every size and offset is 64 bits wide.
// Checked against reference::tensor_ops.

#define TAKE_ITEM                     \
  const long item = get_global_id(0); \
  if (item >= items) return

enum {
  FILL,
  AFFINE,
  ADD,
  MULTIPLY,
  DIVIDE,
  CLIP,
  INSIDE,
  GATE,
  EXPONENTIAL,
  POWER,
  SIGMOID,
  SIGMOID_SLOPE,
  EQUAL,
  GRADE
};
enum { BELOW_FLOOR, PASSED, FAILED, ONE_SIDED, NOT_A_NUMBER };
enum { SUM, MINIMUM, MAXIMUM };
enum { POOL_MEAN, POOL_MINIMUM, POOL_MARK };

float evaluate(long function, float x, float b, float p, float q) {
  switch (function) {
    case FILL:
      return p;
    case AFFINE:
      return p * x + q;
    case ADD:
      return x + p * b;
    case MULTIPLY:
      return p * (x * b);
    case DIVIDE:
      return x / b;
    case CLIP:
      return x < p ? p : x > q ? q : x;
    case INSIDE:
      return p < b && b < q ? x : 0;
    case GATE:
      return b > 0 ? x : p * x;
    case EXPONENTIAL:
      return exp(x);
    case POWER:
      return x <= 0 ? 0 : pow(x, p);
    case SIGMOID:
      return 1 / (1 + exp(-x));
    case SIGMOID_SLOPE:
      return x * b * (1 - b);
    case EQUAL:
      return x == b;
  }
  if (isnan(x) || isnan(b)) return NOT_A_NUMBER;
  if (x <= q || b <= q) return x > q || b > q ? ONE_SIDED : BELOW_FLOOR;
  return fabs(x - b) > p * b ? FAILED : PASSED;
}

kernel void map(long items, global float* x, global const float* others, long size, long repeat,
                long offset, long function, float p, float q) {
  TAKE_ITEM;
  const bool aligned = repeat == 1 && offset == 0 && size >= items;  // Spares two divisions.
  x[item] =
      evaluate(function, x[item], others[aligned ? item : (item + offset) / repeat % size], p, q);
}

// out[o, part, i] from the `part`-th run of `run` values of x[o, :, i].
kernel void reduce(long items, global float* out, global const float* x, long size, long length,
                   long inner, long run, long reduction) {
  TAKE_ITEM;
  const long parts = (length + run - 1) / run;
  const long o = item / inner / parts, first = item / inner % parts * run;
  float result = reduction == SUM ? 0 : reduction == MINIMUM ? INFINITY : -INFINITY;
  for (long l = first; l < min(first + run, length); ++l) {
    const long place = (o * length + l) * inner + item % inner;
    if (place >= size) break;
    const float value = x[place];
    if (reduction == SUM) {
      result += value;
    } else if (isnan(value) || (reduction == MINIMUM ? value < result : value > result)) {
      result = value;
    }
  }
  out[item] = result;
}

// An item makes 4 rows by 8 columns. a[r, k] is at r a_row + k a_step, and b[k, c] likewise.
kernel void product(long items, global float* out, global const float* a, global const float* b,
                    long rows, long columns, long depth, long a_row, long a_step, long b_column,
                    long b_step) {
  TAKE_ITEM;
  const long across = (columns + 7) / 8, top = item / across * 4, left = item % across * 8;
  float8 sums[4] = {0, 0, 0, 0};
  float line[8];
  for (long k = 0; k < depth; ++k) {
    float8 factors;
    if (b_column == 1 && left + 8 <= columns) {
      factors = vload8(0, b + k * b_step + left);
    } else {
      for (int c = 0; c < 8; ++c) line[c] = b[k * b_step + min(left + c, columns - 1) * b_column];
      factors = vload8(0, line);
    }
#pragma unroll
    for (int r = 0; r < 4; ++r) sums[r] += a[min(top + r, rows - 1) * a_row + k * a_step] * factors;
  }
#pragma unroll
  for (int r = 0; r < 4; ++r) {
    vstore8(sums[r], 0, line);
    for (int c = 0; c < 8 && left + c < columns && top + r < rows; ++c) {
      out[(top + r) * columns + left + c] = line[c];
    }
  }
}

// The weight of input c, output o and tap t is at origin + c input_step + o output_step + t
// tap_step.
typedef struct {
  long inputs, outputs, in_rows, in_columns, out_rows, out_columns, kernel_rows, kernel_columns;
  long dilation, top, left, origin, input_step, output_step, tap_step;
} Window;

// An item makes one pixel of 4 output channels.
kernel void correlate(long items, global float* out, global const float* x,
                      global const float* weights, Window w) {
  TAKE_ITEM;
  const long pixels = w.out_rows * w.out_columns, blocks = (w.outputs + 3) / 4;
  const long pixel = item % pixels, first = item / pixels % blocks * 4,
             image = item / pixels / blocks;
  const long top = pixel / w.out_columns - w.top, left = pixel % w.out_columns - w.left;
  const long4 own =
      min(first + (long4)(0, 1, 2, 3), (long4)(w.outputs - 1)) * w.output_step + w.origin;
  float4 sums = 0;
  for (long c = 0; c < w.inputs; ++c) {
    for (long v = 0; v < w.kernel_rows; ++v) {
      const long y = top + v * w.dilation;
      if (y < 0 || y >= w.in_rows) continue;
      const long row = ((image * w.inputs + c) * w.in_rows + y) * w.in_columns;
      for (long u = 0; u < w.kernel_columns; ++u) {
        const long column = left + u * w.dilation;
        if (column < 0 || column >= w.in_columns) continue;
        const long4 at = own + c * w.input_step + (v * w.kernel_columns + u) * w.tap_step;
        sums +=
            x[row + column] * (float4)(weights[at.x], weights[at.y], weights[at.z], weights[at.w]);
      }
    }
  }
  float values[4];
  vstore4(sums, 0, values);
  for (int o = 0; o < 4 && first + o < w.outputs; ++o) {
    out[(image * w.outputs + first + o) * pixels + pixel] = values[o];
  }
}

// Of each image alone.
kernel void weight_gradient(long items, global float* out, global const float* x,
                            global const float* gradient, Window w) {
  TAKE_ITEM;
  const long taps = w.kernel_rows * w.kernel_columns, count = w.inputs * w.outputs * taps;
  const long tap = item % taps, o = item / taps % w.outputs;
  const long c = item % count / taps / w.outputs, image = item / count;
  const long down = tap / w.kernel_columns * w.dilation - w.top;
  const long right = tap % w.kernel_columns * w.dilation - w.left;
  float sum = 0;
  for (long y = max(-down, 0L); y < min(w.out_rows, w.in_rows - down); ++y) {
    const long from = ((image * w.inputs + c) * w.in_rows + y + down) * w.in_columns + right;
    const long to = ((image * w.outputs + o) * w.out_rows + y) * w.out_columns;
    float row = 0;
    for (long i = max(-right, 0L); i < min(w.out_columns, w.in_columns - right); ++i) {
      row += gradient[to + i] * x[from + i];
    }
    sum += row;
  }
  out[image * count + w.origin + c * w.input_step + o * w.output_step + tap * w.tap_step] = sum;
}

// An item takes one block. Marks go into zeros.
kernel void pool(long items, global float* out, global const float* x, long rows, long columns,
                 long size, long pooling) {
  TAKE_ITEM;
  const long across = columns / size, down = rows / size;
  const long corner =
      (item / across / down * rows + item / across % down * size) * columns + item % across * size;
  long best = corner;
  float sum = 0;
  for (long y = 0; y < size; ++y) {
    float row = 0;
    for (long i = corner + y * columns; i < corner + y * columns + size; ++i) {
      row += x[i];
      if (!(x[i] >= x[best]) && !isnan(x[best])) best = i;
    }
    sum += row;
  }
  if (pooling == POOL_MARK) {
    out[best] = 1;
  } else {
    out[item] = pooling == POOL_MEAN ? sum / (size * size) : x[best];
  }
}

kernel void gather(long items, global float* out, global const float* x, global const int* places,
                   global const float* weights, long inputs, long outputs, long terms) {
  TAKE_ITEM;
  x += item / outputs * inputs;
  float sum = 0;
  for (long k = item % outputs; k < terms; k += outputs) {
    if (weights[k] != 0) sum += weights[k] * x[places[k]];
  }
  out[item] = sum;
}

// An item takes one value, and notes in its histogram's zeros where the counts rise and fall.
kernel void count_changes(long items, volatile global int* changes, global const float* x,
                          long length, long bins, float low, float span, long reach) {
  TAKE_ITEM;
  const float place = (x[item] - low) * bins / span;
  if (!(place >= -reach && place < bins + reach)) return;
  const long centre = floor(place);
  changes += item / length * bins;
  atomic_inc(changes + max(centre - reach, 0L));
  if (centre + reach + 1 < bins) atomic_dec(changes + centre + reach + 1);
}

// An item makes one histogram.
kernel void sum_changes(long items, global float* out, global const int* changes, long bins) {
  TAKE_ITEM;
  int count = 0;
  for (long k = item * bins; k < (item + 1) * bins; ++k) out[k] = count += changes[k];
}

// An item tries `run` orders of consecutive rank, and gives the least total and its place among
// them. `orders` is the number of all orders, and a multiple of `run`.
kernel void try_orders(long items, global float2* out, global const float* costs, long tile_count,
                       long column_count, long orders, long run) {
  TAKE_ITEM;
  const uint tiles = tile_count, columns = column_count;
  costs += item * run / orders * 2 * tiles * tiles;
  const uint first = item * run % orders;
  float2 best = (float2)(INFINITY, 0);
  for (uint i = 0; i < run; ++i) {
    ulong unused = 0xFEDCBA9876543210UL;  // Tiles in rising order, four bits each.
    ulong placed = 0;                     // The same, the latest first.
    uint rank = first + i, rest = orders;
    float total = 0;
    for (uint slot = 0; slot < tiles; ++slot) {
      rest /= tiles - slot;
      const uint shift = rank / rest * 4, tile = unused >> shift & 15;
      rank %= rest;
      unused = (unused & ((1UL << shift) - 1)) | (unused >> (shift + 4) << shift);
      if (slot % columns > 0) total += costs[(placed & 15) * tiles + tile];
      if (slot >= columns)
        total += costs[(tiles + (placed >> (4 * columns - 4) & 15)) * tiles + tile];
      placed = placed << 4 | tile;
    }
    if (total < best.x) best = (float2)(total, i);
  }
  out[item] = best;
}
