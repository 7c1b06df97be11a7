// A kernel whose work-item helpers must be inlined and dropped; optlens.toml holds the build to that.

static inline int item_column(void) { return (int)get_global_id(0); }

static inline float item_tap(__global const float *row, int column, int width) {
  return row[column < 0 ? 0 : column >= width ? width - 1 : column];
}

__kernel void blur(__global const float *in, __global float *out, int width) {
  const int column = item_column();
  float sum = 0;
  for (int offset = -1; offset <= 1; offset++)
    sum += item_tap(in, column + offset, width);
  out[column] = sum / 3;
}
