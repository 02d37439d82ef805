// A loop is unrolled less.

#include "prelude.h"

__global__ void kernel(const float* input, float* output) {
  float sum = 0;
#ifdef REMEDIED
#pragma unroll 2
#else
#pragma unroll
#endif
  for (int step = 0; step < 64; step++) {
    sum = work(sum, input[256 * step + thread()]);
  }
  output[thread()] = sum;
}
