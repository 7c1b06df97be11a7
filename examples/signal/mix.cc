#include "mix.h"

void level_counts(Signal<int> &counts, int offset) {
  shift(counts, offset);
  limit(counts.samples, counts.length, 1000);
}

void level_audio(Signal<float> &audio, float offset) {
  shift(audio, offset);
  limit(audio.samples, audio.length, 1.0f);
}

float energy(const float *samples, int length) {
  float total = 0;
  for (int i = 0; i < length; i++)
    total += samples[i] * samples[i];
  return total;
}

void saturate(float *samples, int length) {
  for (int i = 0; i < length; i++)
    samples[i] = soften(samples[i]);
}
