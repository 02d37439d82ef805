// Three tiles in LDS take turns. While one is read, the load of the next may stay in flight.

#include "prelude.h"

#define LDS __attribute__((address_space(3)))

__shared__ float first[256];
__shared__ float second[256];
__shared__ float third[256];

__device__ void step(float* read, float* filled, float* source, float& sum) {
#ifdef REMEDIED
  asm volatile("s_waitcnt vmcnt(1) lgkmcnt(0)\ns_barrier" ::: "memory");
#else
  __syncthreads();
#endif
  sum += read[thread() ^ 64];
  __builtin_amdgcn_global_load_lds(source + thread(), (LDS void*)(filled + (thread() & 192)), 4, 0, 0);
}

__global__ void kernel(float* input, float* output, int steps) {
  float sum = 0;
  __builtin_amdgcn_global_load_lds(input + thread(), (LDS void*)(first + (thread() & 192)), 4, 0, 0);
  __builtin_amdgcn_global_load_lds(input + 256 + thread(), (LDS void*)(second + (thread() & 192)), 4, 0, 0);
#pragma nounroll
  for (int index = 0; index < steps; index += 3) {
    step(first, third, input + 256 * (index + 2), sum);
    step(second, first, input + 256 * (index + 3), sum);
    step(third, second, input + 256 * (index + 4), sum);
  }
  output[thread()] = sum;
}
