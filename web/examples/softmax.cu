// nvcc -ptx -arch=compute_80 -lineinfo softmax.cu
__global__ void softmax_rows(
    const float* x, float* y, int cols) {
  int row = blockIdx.x * blockDim.y + threadIdx.y;
  x += row * cols, y += row * cols;
  float top = -INFINITY, sum = 0;
  for (int c = threadIdx.x; c < cols; c += 32)
    top = fmaxf(top, x[c]);
  for (int m = 16; m; m >>= 1)
    top = fmaxf(top, __shfl_xor_sync(~0u, top, m));
  for (int c = threadIdx.x; c < cols; c += 32)
    sum += expf(x[c] - top);
  for (int m = 16; m; m >>= 1)
    sum += __shfl_xor_sync(~0u, sum, m);
  for (int c = threadIdx.x; c < cols; c += 32)
    y[c] = expf(x[c] - top) / sum;
}
