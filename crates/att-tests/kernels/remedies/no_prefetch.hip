// The next value is loaded before the work on the current one, and never from past the end.

#include "prelude.h"

__global__ void kernel(const float* input, float* output, int steps) {
  float sum = 0;
#ifdef REMEDIED
  float current = input[thread()];
#pragma nounroll
  for (int step = 0; step < steps; step++) {
    int ahead = step + 1 < steps ? step + 1 : step;
    float next = input[256 * ahead + thread()];
    __builtin_amdgcn_sched_barrier(0);
    sum = work(sum, current);
    current = next;
  }
#else
#pragma nounroll
  for (int step = 0; step < steps; step++) {
    sum = work(sum, input[256 * step + thread()]);
  }
#endif
  output[thread()] = sum;
}
