// Each lane copies 16 bytes at once.

#include "prelude.h"

__global__ void kernel(const float* input, float* output, int steps) {
#pragma nounroll
  for (int step = 0; step < steps; step++) {
#ifdef REMEDIED
    ((float4*)output)[256 * step + thread()] = ((const float4*)input)[256 * step + thread()];
#else
    output[256 * step + thread()] = input[256 * step + thread()];
#endif
  }
}
