static inline void blend(float *out, const float *in, int n) {
  for (int i = 0; i < n; i++)
    out[i] = in[i] * 1.5f + 2;
}

static inline int twice(int x) { return x * x + (x >> 3); }
