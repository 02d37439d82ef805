// A reciprocal and a product stand for the quotient.

#include "prelude.h"

__global__ void kernel(float* values, float* others) {
  float value = values[thread()];
#ifdef REMEDIED
  values[thread()] = value * __builtin_amdgcn_rcpf(others[thread()]);
#else
  values[thread()] = value / others[thread()];
#endif
}
