// nvcc -ptx -arch=compute_80 -lineinfo stencil.cu
__global__ void heat_step(
    const float* in, float* out, int w, int h) {
  __shared__ float tile[10][18];
  int x0 = blockIdx.x * 16, y0 = blockIdx.y * 8;
  for (int j = threadIdx.y; j < 10; j += blockDim.y)
    for (int i = threadIdx.x; i < 18; i += blockDim.x)
      tile[j][i] = in[min(max(y0 + j - 1, 0), h - 1) * w +
          min(max(x0 + i - 1, 0), w - 1)];
  __syncthreads();
  int i = threadIdx.x + 1, j = threadIdx.y + 1,
      x = x0 + threadIdx.x, y = y0 + threadIdx.y;
  if (x < w && y < h)
    out[y * w + x] = 0.5f * tile[j][i] +
        0.125f *
            (tile[j - 1][i] + tile[j + 1][i] +
                tile[j][i - 1] + tile[j][i + 1]);
}
