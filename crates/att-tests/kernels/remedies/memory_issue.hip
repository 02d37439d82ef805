// Four loads are spread among the arithmetic in place of standing in a row.

#include "prelude.h"

enum { VECTOR_ARITHMETIC = 0x2, VECTOR_LOADS = 0x20 };

__global__ void kernel(const float* input, float* output, int steps) {
  float sum = 0;
  float4 current = 1;
#pragma nounroll
  for (int step = 0; step < steps; step++) {
    const float* source = input + 1024 * step + thread();
    float4 next = {source[0], source[256], source[512], source[768]};
#ifndef REMEDIED
    __builtin_amdgcn_sched_barrier(0);
#endif
    sum = work(work(work(work(sum, current.x), current.y), current.z), current.w);
#ifdef REMEDIED
#pragma unroll
    for (int group = 0; group < 4; group++) {
      __builtin_amdgcn_sched_group_barrier(VECTOR_LOADS, 1, 0);
      __builtin_amdgcn_sched_group_barrier(VECTOR_ARITHMETIC, 12, 0);
    }
#endif
    current = next;
  }
  output[thread()] = sum;
}
