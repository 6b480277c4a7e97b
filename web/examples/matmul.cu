// nvcc -ptx -arch=compute_80 -lineinfo matmul.cu
template <int T>
__global__ void matmul(const float* a, const float* b,
    float* c, int m, int n, int k) {
  __shared__ float as[T][T], bs[T][T];
  int tx = threadIdx.x, ty = threadIdx.y,
      row = blockIdx.y * T + ty, col = blockIdx.x * T + tx;
  float sum = 0;
  for (int k0 = 0; k0 < k; k0 += T) {
    as[ty][tx] =
        row < m && k0 + tx < k ? a[row * k + k0 + tx] : 0;
    bs[ty][tx] =
        col < n && k0 + ty < k ? b[(k0 + ty) * n + col] : 0;
    __syncthreads();
    for (int i = 0; i < T; i++)
      sum += as[ty][i] * bs[i][tx];
    __syncthreads();
  }
  if (row < m && col < n)
    c[row * n + col] = sum;
}

template __global__ void matmul<16>(
    const float*, const float*, float*, int, int, int);
