// Four values come from LDS in one access.

#include "prelude.h"

__shared__ float tile[4096] __attribute__((aligned(16)));

__global__ void kernel(const float* input, float* output, int steps) {
  tile[thread()] = input[thread()];
  __syncthreads();
  float sum = 0;
#pragma nounroll
  for (int step = 0; step < steps; step++) {
#ifdef REMEDIED
    float4 values = ((float4*)tile)[step + thread()];
    sum += values.x * values.y + values.z * values.w;
#else
    const float* values = tile + step + thread();
    sum += values[0] * values[257] + values[514] * values[771];
#endif
  }
  output[thread()] = sum;
}
