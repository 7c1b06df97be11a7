static __attribute__((noinline)) int mode(const int *values, int n, int step) {
  int total = 0;
  for (int i = 0; i < n; i++)
    total += values[i] / step;
  return total;
}

int modes(const int *values, int n) {
  int total = 0;
  for (int i = 0; i < n; i++)
    total += mode(values + i, n, 3) + mode(values + i, n, 7);
  return total;
}
