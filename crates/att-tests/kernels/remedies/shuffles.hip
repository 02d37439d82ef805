// Each lane adds the value of its neighbour.

#include "prelude.h"

// The control of DPP that swaps the lanes of each pair: quad_perm:[1,0,3,2].
constexpr int SWAP_PAIRS = 0xb1;

__global__ void kernel(int* values) {
  int value = values[thread()];
#ifdef REMEDIED
  values[thread()] = value + __builtin_amdgcn_update_dpp(0, value, SWAP_PAIRS, 0xf, 0xf, true);
#else
  values[thread()] = value + __builtin_amdgcn_ds_bpermute(4 * (thread() ^ 1), value);
#endif
}
