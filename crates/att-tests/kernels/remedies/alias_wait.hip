// One buffer in LDS is filled while the other is read.

#include "prelude.h"

#define LDS __attribute__((address_space(3)))

#ifdef REMEDIED
__shared__ float first[256];
__shared__ float second[256];
#else
__shared__ float both[512];
#endif

// The compiler only tracks what aliases where a kernel has several variables in LDS.
__shared__ float sums[256];

__device__ void step(float* read, float* filled, float* source, float& sum, unsigned lane) {
  asm volatile("s_waitcnt vmcnt(0) lgkmcnt(0)\ns_barrier" ::: "memory");
  __builtin_amdgcn_global_load_lds(source + thread(), (LDS void*)(filled + (thread() & 192)), 4, 0, 0);
  __builtin_amdgcn_sched_barrier(0);
  sum = work(sum, read[lane]);
}

__global__ void kernel(float* input, float* output, int steps, unsigned* lanes) {
  float sum = 0;
  unsigned lane = lanes[thread()];
#ifndef REMEDIED
  float* first = both;
  float* second = both + 256;
#endif
#pragma nounroll
  for (int index = 0; index < steps; index += 2) {
    step(first, second, input + 256 * index, sum, lane);
    step(second, first, input + 256 * (index + 1), sum, lane);
  }
  sums[thread()] = sum;
  __syncthreads();
  output[thread()] = sums[lane];
}
