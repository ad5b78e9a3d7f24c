// Multiply-adds with nothing else to do: the most that one core can compute.
// `ingot bench` links it once for each instruction set, and bench/matmul.py
// compiles it by itself.

#if defined(__AVX512F__)
enum { kLanes = 16 };
#elif defined(__AVX__)
enum { kLanes = 8 };
#else
enum { kLanes = 4 };
#endif
typedef float Vector __attribute__((vector_size(kLanes * sizeof(float))));

// More independent sums than any core has in flight, and few enough for sixteen
// registers.
enum { kSums = 14 };

/// Returns how many floating-point operations it did.
double multiplyAdd(long steps, float x, volatile float *result) {
  Vector sums[kSums];
  for (int i = 0; i < kSums; ++i)
    sums[i] = (Vector){0} + (float)i;
  for (long step = 0; step < steps; ++step)
#pragma unroll
    for (int i = 0; i < kSums; ++i)
      sums[i] = sums[i] * x + x;
  for (int i = 0; i < kSums; ++i)
    for (int lane = 0; lane < kLanes; ++lane)
      *result = sums[i][lane];
  return 2.0 * kSums * kLanes * (double)steps;
}
