// CUTLASS's tensor-core product of one block's tile: NVIDIA's own account of
// which thread holds what in cp.async, ldmatrix and mma.sync.

#include <cutlass/gemm/threadblock/default_mma.h>
#include <cutlass/numeric_types.h>

using cutlass::gemm::GemmShape;
using Rows = cutlass::layout::RowMajor;
using Columns = cutlass::layout::ColumnMajor;

#if __CUDA_ARCH__ >= 800
using Architecture = cutlass::arch::Sm80;
constexpr int kStages = 3;
// Otherwise a ragged tile multiplies whatever shared memory held.
constexpr auto kClear = cutlass::gemm::SharedMemoryClearOption::kZfill;
#else
using Architecture = cutlass::arch::Sm75;
constexpr int kStages = 2;
constexpr auto kClear = cutlass::gemm::SharedMemoryClearOption::kNone;
#endif

constexpr int kTile = 64, kWarpTile = 32;

/// c = a * b, by blocks of four warps. `c` is padded to whole tiles.
template <typename Element, typename LayoutA, typename LayoutB, int kStep>
__device__ void gemm(Element *a, Element *b, float *c, int m, int n, int k) {
  constexpr int kVector = 16 / sizeof(Element), kDepth = 4 * kVector;
  using Mma = typename cutlass::gemm::threadblock::DefaultMma<
      Element, LayoutA, kVector, Element, LayoutB, kVector, float, Rows,
      cutlass::arch::OpClassTensorOp, Architecture,
      GemmShape<kTile, kTile, kDepth>, GemmShape<kWarpTile, kWarpTile, kDepth>,
      GemmShape<16, 8, kStep>, kStages, cutlass::arch::OpMultiplyAdd,
      /*AccumulatorsInRowMajor=*/false, kClear>::ThreadblockMma;
  __shared__ typename Mma::SharedStorage shared;

  int row = blockIdx.x * kTile, column = blockIdx.y * kTile;
  int thread = threadIdx.x, warp = thread / 32, lane = thread % 32;
  typename Mma::IteratorA::Params stridesA(LayoutA::packed({m, k}));
  typename Mma::IteratorB::Params stridesB(LayoutB::packed({k, n}));
  typename Mma::IteratorA tilesA(stridesA, a, {m, k}, thread, {row, 0});
  typename Mma::IteratorB tilesB(stridesB, b, {k, n}, thread, {0, column});

  typename Mma::FragmentC sums;
  sums.clear();
  Mma mma(shared, thread, warp, lane);
  mma((k + kDepth - 1) / kDepth, sums, tilesA, tilesB, sums);

  typename Mma::Operator::IteratorC out({c, Rows(gridDim.y * kTile)}, lane);
  out.add_tile_offset(
      {row / kWarpTile + warp % 2, column / kWarpTile + warp / 2});
  out.store(sums);
}

#define GEMM(name, Element, LayoutA, LayoutB, step)                            \
  extern "C" __global__ void name(Element *a, Element *b, float *c, int m,     \
                                  int n, int k) {                              \
    gemm<Element, LayoutA, LayoutB, step>(a, b, c, m, n, k);                   \
  }

// In the plain kernels k is adjacent in both operands, and in the others in
// neither.
#if __CUDA_ARCH__ >= 800
GEMM(f16_plain, cutlass::half_t, Rows, Columns, 16)
GEMM(f16_transposed, cutlass::half_t, Columns, Rows, 16)
GEMM(bf16_plain, cutlass::bfloat16_t, Rows, Columns, 16)
GEMM(bf16_transposed, cutlass::bfloat16_t, Columns, Rows, 16)
GEMM(tf32_plain, float, Rows, Columns, 8)
GEMM(tf32_transposed, float, Columns, Rows, 8)
#else
GEMM(f16_plain, cutlass::half_t, Rows, Columns, 8)
GEMM(f16_transposed, cutlass::half_t, Columns, Rows, 8)
#endif
