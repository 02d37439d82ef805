// Rows are padded, and each fragment is read a step ahead, after the barrier that publishes it.

#include "prelude.h"

#ifdef REMEDIED
__shared__ float4 tile[64][17];
#else
__shared__ float4 tile[64][16];
#endif

__device__ float work_on(float sum, float4 fragment) {
  return work(sum, fragment.x + fragment.y + fragment.z + fragment.w);
}

__global__ void kernel(const float4* input, float* output, int steps) {
  tile[thread() / 16][thread() % 16] = input[thread()];
  __syncthreads();
  float sum = 0;
  const float4* row = tile[thread() % 64];
#ifdef REMEDIED
  float4 current = row[0];
#pragma nounroll
  for (int step = 0; step < steps; step++) {
    float4 next = row[(step + 1) % 16];
    __builtin_amdgcn_sched_barrier(0);
    sum = work_on(sum, current);
    current = next;
  }
#else
#pragma nounroll
  for (int step = 0; step < steps; step++) {
    sum = work_on(sum, row[step % 16]);
  }
#endif
  output[thread()] = sum;
}
