// nvcc -ptx -arch=compute_90a -lineinfo wgmma.cu
__device__ unsigned shared_address(const void* p) {
  return __cvta_generic_to_shared(p);
}

__device__ unsigned long long descriptor(const void* p,
    unsigned long long leading, unsigned long long stride,
    unsigned long long swizzle) {
  return (shared_address(p) & 0x3ffff) >> 4 |
      (leading >> 4) << 16 | (stride >> 4) << 32 |
      swizzle << 62;
}

__device__ void wgmma_64x32x16(float (&d)[16],
    unsigned long long a, unsigned long long b,
    int accumulate) {
  asm volatile(
      "{\n\t.reg .pred p;\n\tsetp.ne.b32 p, %18, 0;\n\t"
      "wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, %16, %17, p, 1, 1, 0, 0;\n\t}"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]),
      "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7]),
      "+f"(d[8]), "+f"(d[9]), "+f"(d[10]), "+f"(d[11]),
      "+f"(d[12]), "+f"(d[13]), "+f"(d[14]), "+f"(d[15])
      : "l"(a), "l"(b), "r"(accumulate));
}

__device__ void wgmma_begin() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ void wgmma_finish(float (&d)[16]) {
  asm volatile("wgmma.commit_group.sync.aligned;" ::
          : "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::
          : "memory");
  for (float& x : d)
    asm volatile("" : "+f"(x)::"memory");
}

__device__ void store_accumulators(
    float* c, int pitch, const float (&d)[16]) {
  int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4,
      col = threadIdx.x % 4 * 2;
  for (int i = 0; i < 16; i++)
    c[(row + (i & 2) * 4) * pitch + col + i / 4 * 8 +
        (i & 1)] = d[i];
}

// C = A B^T without swizzling: operands lie as core
// matrices of 8 rows by 16 bytes.
__global__ void __launch_bounds__(128)
    gemm(const uint4* a, const uint4* b, float* c) {
  __shared__ alignas(128) uint4 as[8][4][8], bs[4][4][8];
  int t = threadIdx.x;
  for (int i = t; i < 256; i += 128)
    as[i / 32][i % 4][i / 4 % 8] = a[i];
  bs[t / 32][t % 4][t / 4 % 8] = b[t];
  asm volatile("fence.proxy.async.shared::cta;" ::
          : "memory");
  __syncthreads();
  float d[16];
  for (float& x : d)
    x = 1e9f;  // the first product ignores it
  wgmma_begin();
  for (int k = 0; k < 2; k++)
    wgmma_64x32x16(d, descriptor(as[0][2 * k], 128, 512, 0),
        descriptor(bs[0][2 * k], 128, 512, 0), k);
  wgmma_finish(d);
  store_accumulators(c, 32, d);
}
