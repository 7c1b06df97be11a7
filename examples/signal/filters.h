// Small building blocks for working on sampled signals.
#pragma once

template <typename Sample>
struct Signal {
  Sample *samples;
  int length;
};

// Defined in curve.cc, where other units cannot see it.
float soften(float sample);

template <typename Sample>
inline Sample clamp(Sample value, Sample low, Sample high) {
  return value < low ? low : value > high ? high : value;
}

// With int samples, a store may overwrite `length`, so it is read again each time round.
template <typename Sample>
inline void shift(Signal<Sample> &signal, Sample offset) {
  for (int i = 0; i < signal.length; i++)
    signal.samples[i] += offset;
}

template <typename Sample>
inline void limit(Sample *samples, int length, Sample peak) {
  // optlens: vectorized
  for (int i = 0; i < length; i++)
    samples[i] = clamp(samples[i], -peak, peak);  // optlens: inlined
}
