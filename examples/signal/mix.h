#pragma once

#include "filters.h"

void level_counts(Signal<int> &counts, int offset);
void level_audio(Signal<float> &audio, float offset);
float energy(const float *samples, int length);
void saturate(float *samples, int length);
