// nvcc -ptx -arch=compute_80 -lineinfo cp_async.cu
__device__ unsigned shared_address(const void* p) {
  return __cvta_generic_to_shared(p);
}

// Copies 16 bytes; what lies past the first n elements
// arrives as zeros.
__device__ void fetch(int* to, const int* x, int i, int n) {
  asm volatile(
      "cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
          shared_address(to)),
      "l"(i < n ? x + i : x), "r"(4 * min(max(n - i, 0), 4))
      : "memory");
  asm volatile("cp.async.commit_group;");
}

__global__ void column_sums(
    const int* x, int n, int* sums) {
  __shared__ alignas(16) int tile[2][256];
  int t = threadIdx.x, sum = 0;
  fetch(&tile[0][4 * t], x, 4 * t, n);
  for (int base = 0, now = 0; base < n;
      base += 256, now ^= 1) {
    if (base + 256 < n) {
      fetch(
          &tile[now ^ 1][4 * t], x, base + 256 + 4 * t, n);
      asm volatile("cp.async.wait_group 1;" ::: "memory");
    } else {
      asm volatile("cp.async.wait_group 0;" ::: "memory");
    }
    __syncthreads();
    for (int i = t; i < 256; i += 64)
      sum += tile[now][i];
    __syncthreads();
  }
  sums[t] = sum;
}
