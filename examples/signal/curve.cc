#include "filters.h"

float soften(float sample) { return sample - sample * sample * sample / 3; }
