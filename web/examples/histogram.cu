// nvcc -ptx -arch=compute_80 -lineinfo histogram.cu
__global__ void histogram(const unsigned char* data, int n,
    unsigned* bins, float* weight) {
  __shared__ unsigned local[256];
  for (int b = threadIdx.x; b < 256; b += blockDim.x)
    local[b] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n;
      i += gridDim.x * blockDim.x)
    atomicAdd(&local[data[i]], 1);
  __syncthreads();
  for (int b = threadIdx.x; b < 256; b += blockDim.x)
    if (local[b]) {
      atomicAdd(&bins[b], local[b]);
      atomicAdd(&weight[b / 32],
          0.5f * local[b]);  // exact, so the order does not
                             // matter
    }
}
