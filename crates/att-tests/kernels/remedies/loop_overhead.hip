// Each lane's offset is worked out once, and only the base moves.

#include "prelude.h"

__global__ void kernel(const float* input, float* output, unsigned steps, unsigned width, unsigned stride) {
  float sum = 0;
#ifdef REMEDIED
  unsigned offset = thread() / width * stride + thread() % width;
#pragma nounroll
  for (unsigned step = 0; step < steps; step++) {
    sum += input[offset];
    input += stride;
  }
#else
#pragma nounroll
  for (unsigned step = 0; step < steps; step++) {
    unsigned element = step * width + thread();
    sum += input[element / width * stride + element % width];
  }
#endif
  output[thread()] = sum;
}
