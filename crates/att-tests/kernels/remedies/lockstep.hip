// The second half of the waves runs one phase behind the first.

#include "prelude.h"

// Every access to LDS is in the first phase, so the two halves never touch a tile at the same time.
__shared__ float tiles[3][512];

__global__ void kernel(const float* input, float* output, int steps) {
  float sum = 0;
#ifdef REMEDIED
  bool is_second_half = __builtin_amdgcn_readfirstlane(thread()) >= 256;
  if (is_second_half) {
    __syncthreads();
  }
#endif
#pragma nounroll
  for (int step = 0; step < steps; step++) {
    float value = tiles[step % 3][thread() ^ 256];
    tiles[(step + 1) % 3][thread()] = input[512 * step + thread()];
    __syncthreads();
#ifdef REMEDIED
    __builtin_amdgcn_s_setprio(1);
    sum = work(sum, value);
    __builtin_amdgcn_s_setprio(0);
    __syncthreads();
#else
    sum = work(sum, value);
#endif
  }
#ifdef REMEDIED
  if (!is_second_half) {
    __syncthreads();
  }
#endif
  output[thread()] = sum;
}
