// Loads run two steps ahead in place of one.

#include "prelude.h"

__device__ void step(float& sum, float current, float& refilled, const float* source) {
  refilled = source[thread()];
  __builtin_amdgcn_sched_barrier(0);
  sum = work(sum, current);
  __builtin_amdgcn_sched_barrier(0);
}

__global__ void kernel(const float* input, float* output, int steps) {
  float sum = 0;
  float first = input[thread()];
  float second = input[256 + thread()];
#pragma nounroll
  for (int index = 0; index < steps; index += 3) {
#ifdef REMEDIED
    float third;
    step(sum, first, third, input + 256 * (index + 2));
    step(sum, second, first, input + 256 * (index + 3));
    step(sum, third, second, input + 256 * (index + 4));
#else
    step(sum, first, second, input + 256 * (index + 1));
    first = second;
#endif
  }
  output[thread()] = sum + first + second;
}
