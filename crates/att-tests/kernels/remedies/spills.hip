// The compiler learns that the workgroup has 256 threads, where it assumes 1,024.

#include "prelude.h"

#ifdef REMEDIED
__global__ __launch_bounds__(256, 1)
#else
__global__ __launch_bounds__(1024, 1)
#endif
void kernel(const float* input, float* output, int steps) {
  float sums[200] = {};
#pragma nounroll
  for (int step = 0; step < steps; step++) {
    float value = input[256 * step + thread()];
#pragma unroll
    for (int index = 0; index < 200; index++) {
      sums[index] = sums[index] * value + index;
    }
  }
#pragma unroll
  for (int index = 0; index < 200; index++) {
    output[256 * index + thread()] = sums[index];
  }
}
