// nvcc -ptx -arch=compute_80 -lineinfo reduction.cu
__device__ long long warp_sum(long long v) {
  for (int d = warpSize / 2; d > 0; d /= 2)
    v += __shfl_down_sync(0xffffffff, v, d);
  return v;
}

__global__ void total(const int* x, int n,
    unsigned long long* sum, int* largest) {
  __shared__ long long per_warp[32];
  long long v = 0;
  int top = INT_MIN, lane = threadIdx.x % 32,
      warp = threadIdx.x / 32;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n;
      i += gridDim.x * blockDim.x)
    v += x[i], top = max(top, x[i]);
  atomicMax(largest, top);
  v = warp_sum(v);
  if (lane == 0)
    per_warp[warp] = v;
  __syncthreads();
  if (warp == 0) {
    v = warp_sum(
        lane < blockDim.x / 32 ? per_warp[lane] : 0);
    if (lane == 0)
      atomicAdd(sum, v);
  }
}
