// Each thread takes several elements.

#include "prelude.h"

__global__ void kernel(const float* input, float* output, unsigned count, unsigned threads) {
  unsigned first = 256 * __builtin_amdgcn_workgroup_id_x() + thread();
#ifdef REMEDIED
#pragma nounroll
  for (unsigned index = first; index < count; index += threads) {
    output[index] = 2 * input[index];
  }
#else
  if (first < count) {
    output[first] = 2 * input[first];
  }
#endif
}
