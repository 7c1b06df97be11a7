#include <cstdio>
#include <cstdlib>

#include "spectrum.h"

constexpr int kCount = 4096;
static float real[kCount] = {3}, imaginary[kCount] = {4}, out[kCount];

int main(int count, char** words) {
  const int frames = count > 1 ? std::atoi(words[1]) : 1000;
  for (int frame = 0; frame < frames; frame++) {
    magnitudes(real, imaginary, out, kCount);
    scale(out, 0.5f, kCount);
  }
  std::printf("%g\n", out[0]);
}
