// A small half-precision matrix product for gfx942, in C++ without any headers.
// `cargo xtask sample` compiles and simulates it.

#define global __attribute__((address_space(1)))
#define local __attribute__((address_space(3)))
typedef _Float16 half4 __attribute__((ext_vector_type(4)));
typedef float float4 __attribute__((ext_vector_type(4)));

[[clang::loader_uninitialized]] static local half4 tile_a[256];
[[clang::loader_uninitialized]] static local half4 tile_b[256];

static void sync_workgroup(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

static float4 multiply_tile(unsigned lane, float4 sum) {
#pragma unroll
  for (unsigned i = lane; i < lane + 256; i += 64)
    sum = __builtin_amdgcn_mfma_f32_16x16x16f16(tile_a[i], tile_b[i], sum, 0, 0, 0);
  return sum;
}

extern "C" __attribute__((device_kernel, amdgpu_flat_work_group_size(256, 256)))
void gemm(global const half4 *a, global const half4 *b, global float4 *c, unsigned tiles) {
  unsigned thread = __builtin_amdgcn_workitem_id_x(), group = __builtin_amdgcn_workgroup_id_x();
  float4 sum = 0;
#pragma nounroll
  for (unsigned tile = 0; tile < tiles; tile++) {
    tile_a[thread] = a[(group * tiles + tile) * 256 + thread];
    tile_b[thread] = b[tile * 256 + thread];
    sync_workgroup();
    sum = multiply_tile(thread % 64, sum);
    sync_workgroup();
  }
  c[group * 256 + thread] = sum;
}
