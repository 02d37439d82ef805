// The bare instruction has no guard for tiny results.

#include "prelude.h"

__global__ void kernel(float* values, float* others) {
  float value = values[thread()];
#ifdef REMEDIED
  values[thread()] = __builtin_amdgcn_exp2f(value);
#else
  values[thread()] = __builtin_exp2f(value);
#endif
}
