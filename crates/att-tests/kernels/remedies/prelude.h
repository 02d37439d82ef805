// The few names of HIP that the kernels here use, so that clang alone can compile them.

#define __global__ extern "C" __attribute__((global))
#define __device__ __attribute__((device, always_inline)) inline
#define __shared__ __attribute__((shared))
#define __launch_bounds__(threads, waves) \
  __attribute__((amdgpu_flat_work_group_size(1, threads), amdgpu_waves_per_eu(waves)))

typedef float float4 __attribute__((ext_vector_type(4)));

__device__ unsigned thread() { return __builtin_amdgcn_workitem_id_x(); }

// A barrier between two fences of the workgroup.
__device__ void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// A chain of arithmetic that stands for the work on one tile.
__device__ float work(float sum, float value) {
#pragma unroll
  for (int round = 0; round < 16; round++) {
    sum = __builtin_fmaf(sum, value, 1);
  }
  return sum;
}
