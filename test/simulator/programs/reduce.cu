// CUB's reductions of each row of a matrix: NVIDIA's own account of shuffles,
// barriers and shared memory. A row has at most one element for each thread.

#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>

constexpr int kThreads = 256;

struct Max {
  __device__ float operator()(float a, float b) const { return a < b ? b : a; }
};

template <cub::BlockReduceAlgorithm kAlgorithm, typename T>
__device__ void sumByBlock(const T *rows, T *sums, int length) {
  using Reduce = cub::BlockReduce<T, kThreads, kAlgorithm>;
  __shared__ typename Reduce::TempStorage shared;
  T value = threadIdx.x < length ? rows[blockIdx.x * length + threadIdx.x] : 0;
  T sum = Reduce(shared).Sum(value, length);
  if (threadIdx.x == 0)
    sums[blockIdx.x] = sum;
}

/// A block holds a row for each team of `kLanes` threads.
template <int kLanes, typename Operation>
__device__ void reduceByWarp(const float *rows, float *results, int length,
                             Operation operation) {
  using Reduce = cub::WarpReduce<float, kLanes>;
  __shared__ typename Reduce::TempStorage shared[kThreads / kLanes];
  int team = threadIdx.x / kLanes, lane = threadIdx.x % kLanes;
  int row = blockIdx.x * (kThreads / kLanes) + team;
  float value = lane < length ? rows[row * length + lane] : 0;
  float result = Reduce(shared[team]).Reduce(value, operation, length);
  if (lane == 0)
    results[row] = result;
}

extern "C" {

__global__ void block_sum(const float *rows, float *sums, int length) {
  sumByBlock<cub::BLOCK_REDUCE_WARP_REDUCTIONS>(rows, sums, length);
}

__global__ void block_sum_raking(const float *rows, float *sums, int length) {
  sumByBlock<cub::BLOCK_REDUCE_RAKING>(rows, sums, length);
}

__global__ void block_sum_i64(const long long *rows, long long *sums,
                              int length) {
  sumByBlock<cub::BLOCK_REDUCE_WARP_REDUCTIONS>(rows, sums, length);
}

__global__ void warp_max(const float *rows, float *maxima, int length) {
  reduceByWarp<32>(rows, maxima, length, Max());
}

__global__ void quarter_warp_max(const float *rows, float *maxima, int length) {
  reduceByWarp<8>(rows, maxima, length, Max());
}
}
