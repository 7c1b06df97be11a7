#include "kernel.h"

static __attribute__((noinline)) int helper(int x) { return twice(x + 2); }
int second(int x) { return helper(x) + helper(x + 1); }

float sum(const float *values, int n) {
  float total = 0;
  for (int i = 0; i < n; i++)
    total += values[i];
  return total;
}

void triple(int *values, int n) {
  for (int i = 0; i < n; i++)
    values[i] *= 3;
}

void two(float *a, int *b, int n) {
  for (int i = 0; i < n; i++) b[i] *= 5; for (int i = 1; i < n; i++) a[i] = a[i - 1] * a[i] + 1;
}
