// nvcc -ptx -arch=compute_80 -lineinfo mma.cu
#include <cuda_fp16.h>

__device__ unsigned shared_address(const void* p) {
  return __cvta_generic_to_shared(p);
}

// Each of four warps computes 16x16 of the block's 32x32
// tile.
__global__ void gemm(
    const half* a, const half* b, float* c, int n, int k) {
  __shared__ alignas(16) half as[32][40], bs[32][40];
  int t = threadIdx.x, lane = t % 32, row = t / 64 * 16,
      col = t / 32 % 2 * 16;
  float d[2][4] = {};
  for (int k0 = 0; k0 < k; k0 += 32) {
    *(uint4*)&as[t / 4][t % 4 * 8] =
        *(const uint4*)&a[(blockIdx.x * 32 + t / 4) * k +
            k0 + t % 4 * 8];
    *(uint4*)&bs[t / 4][t % 4 * 8] =
        *(const uint4*)&b[(k0 + t / 4) * n + t % 4 * 8];
    __syncthreads();
    for (int i = 0; i < 32; i += 16) {
      unsigned x[4], y[2];
      asm volatile(
          "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
          : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
          : "r"(shared_address(
              &as[row + lane % 16][i + lane / 16 * 8]))
          : "memory");
      for (int j = 0; j < 2; j++) {
        asm volatile(
            "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
            : "=r"(y[0]), "=r"(y[1])
            : "r"(shared_address(
                &bs[i + lane % 16][col + j * 8]))
            : "memory");
        asm volatile(
            "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(d[j][0]), "+f"(d[j][1]), "+f"(d[j][2]),
            "+f"(d[j][3])
            : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]),
            "r"(y[0]), "r"(y[1]));
      }
    }
    __syncthreads();
  }
  c += (blockIdx.x * 32 + row + lane / 4) * n + col +
      lane % 4 * 2;
  for (int j = 0; j < 2; j++)
    for (int i = 0; i < 4; i++)
      c[i / 2 * 8 * n + j * 8 + i % 2] = d[j][i];
}
