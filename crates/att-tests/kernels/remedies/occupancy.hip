// The compiler is asked to leave room for four waves on each SIMD.

#include "prelude.h"

#ifdef REMEDIED
__global__ __launch_bounds__(256, 4)
#else
__global__ __launch_bounds__(256, 1)
#endif
void kernel(const float* input, float* output, int steps) {
  float sums[140] = {};
#pragma nounroll
  for (int step = 0; step < steps; step++) {
    float value = input[256 * step + thread()];
#pragma unroll
    for (int index = 0; index < 140; index++) {
      sums[index] = sums[index] * value + index;
    }
  }
#pragma unroll
  for (int index = 0; index < 140; index++) {
    output[256 * index + thread()] = sums[index];
  }
}
