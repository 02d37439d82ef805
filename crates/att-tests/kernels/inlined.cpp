// Kernels with nested inlining, calls, loops and many kinds of instruction, without any headers.

#define KERNEL extern "C" __attribute__((device_kernel))
#define GLOBAL __attribute__((address_space(1)))
#define LOCAL __attribute__((address_space(3)))

namespace sample {

typedef _Float16 half2 __attribute__((ext_vector_type(2)));

[[clang::loader_uninitialized]] static LOCAL float partial[256];

inline unsigned thread() { return __builtin_amdgcn_workitem_id_x(); }

template <typename T> T square(T value) { return value * value; }

template <typename T> T distance(T a, T b) { return square(a - b) + square(a + T(3)); }

template <int Shift> float neighbour(float value) {
  int bits = __builtin_bit_cast(int, value);
  return __builtin_bit_cast(float, __builtin_amdgcn_update_dpp(0, bits, 0x110 + Shift, 15, 15, true));
}

[[gnu::noinline]] double polynomial(double x, int degree) {
  double sum = 0.125;
  for (int power = 0; power < degree; power++) sum = sum * x + distance(x, double(power));
  return sum;
}

inline float reduce(float value) {
  value += neighbour<1>(value) + neighbour<4>(value);
  partial[thread()] = value;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  int swapped = __builtin_amdgcn_ds_swizzle(__builtin_bit_cast(int, value), 0x041f);
  return partial[thread() ^ 64] + __builtin_bit_cast(float, swapped);
}

}  // namespace sample

KERNEL void distances(GLOBAL const float *a, GLOBAL const sample::half2 *b, GLOBAL float *sum, unsigned count) {
  float total = 0;
  for (unsigned index = sample::thread(); index < count; index += 256) {
    sample::half2 pair = sample::distance(b[index], b[index + 1]);
    total += sample::distance(a[index], float(pair.x)) / float(pair.y);
  }
  __atomic_fetch_add(sum, sample::reduce(total), __ATOMIC_RELAXED);
}

KERNEL void histogram(GLOBAL const unsigned char *bytes, GLOBAL double *out, unsigned long stride) {
  volatile short counts[40] = {};
  for (int step = 0; step < 9; step++) {
    unsigned bin = bytes[sample::thread() * stride + step] % 40;
    counts[bin] = counts[bin] + sample::square<short>(step);
  }
  out[sample::thread()] = sample::polynomial(counts[stride % 37], int(__builtin_readcyclecounter() & 7));
}
