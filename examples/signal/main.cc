#include "mix.h"

extern "C" int printf(const char *format, ...);

constexpr int kLength = 4096;
static int count_samples[kLength];
static float audio_samples[kLength];

int main() {
  Signal<int> counts{count_samples, kLength};
  Signal<float> audio{audio_samples, kLength};
  float total = 0;
  for (int round = 0; round < 600; round++) {
    level_counts(counts, round);
    if (round % 2 == 0) total += energy(audio.samples, audio.length);
    if (round % 3 == 0) saturate(audio.samples, audio.length);
    if (round % 20 == 0) level_audio(audio, 0.25f);
  }
  printf("%d %f\n", count_samples[7], total);
}
