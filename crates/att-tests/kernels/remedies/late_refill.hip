// The load of the next value moves from behind the work to before it.

#include "prelude.h"

__global__ void kernel(const float* input, float* output, int steps) {
  float sum = 0;
  float current = input[thread()];
#pragma nounroll
  for (int step = 1; step < steps; step++) {
#ifdef REMEDIED
    float next = input[256 * step + thread()];
    __builtin_amdgcn_sched_barrier(0);
    sum = work(sum, current);
#else
    sum = work(sum, current);
    __builtin_amdgcn_sched_barrier(0);
    float next = input[256 * step + thread()];
#endif
    current = next;
  }
  output[thread()] = work(sum, current);
}
