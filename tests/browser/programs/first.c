#include "kernel.h"

void apart(float *restrict out, const float *restrict in, int n) { blend(out, in, n); }

void chained(float *values, int n) { blend(values + 1, values, n); }

void both(float *restrict out, float *restrict in, int n) {
  blend(out, in, n);
  blend(in + 1, in, n);
}

int next(int);

int search(int x) {
  do {
    x = next(x);
  } while (x & 1);
  for (;;) {
    if (next(x) == 7) return x;
    x += 3;
  }
}

int rounds(int x) {
  for (int i = 0; i < 3; i++)
    x = next(x);
  return x;
}

struct big { char bytes[4096]; };
void copy(struct big *to, const struct big *from) { *to = *from; next(0); }

static __attribute__((noinline)) int helper(int x) { return twice(x); }
int first(int x) { return helper(x) + helper(x + 1); }

#define TEN(call) call; call; call; call; call; call; call; call; call; call;
int longest(int x) {
  TEN(TEN(TEN(x += next(x))))
  return x;
}
