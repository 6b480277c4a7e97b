// nvcc -ptx -arch=compute_80 -lineinfo wmma.cu
#include <mma.h>
using namespace nvcuda::wmma;

// C = alpha A B + C, with B stored column by column.
__global__ void gemm(const half* a, const half* b, float* c,
    int n, int k, float alpha) {
  int row = (blockIdx.x * 2 + threadIdx.x / 32) * 16,
      col = threadIdx.y * 16;
  fragment<matrix_a, 16, 16, 16, half, row_major> fa;
  fragment<matrix_b, 16, 16, 16, half, col_major> fb;
  fragment<accumulator, 16, 16, 16, float> sum, old;
  fill_fragment(sum, 0);
  for (int i = 0; i < k; i += 16) {
    load_matrix_sync(fa, a + row * k + i, k);
    load_matrix_sync(fb, b + col * k + i, k);
    mma_sync(sum, fa, fb, sum);
  }
  load_matrix_sync(
      old, c + row * n + col, n, mem_row_major);
  for (int i = 0; i < sum.num_elements; i++)
    sum.x[i] = alpha * sum.x[i] + old.x[i];
  store_matrix_sync(
      c + row * n + col, sum, n, mem_row_major);
}
