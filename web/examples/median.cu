// nvcc -ptx -arch=compute_80 -lineinfo median.cu
__global__ void median_filter(
    const short* x, short* y, int n, int width) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  short window[31];
  for (int k = 0; k < width; k++) {
    short v = x[(i + k) % n];
    int j = k;
    for (; j > 0 && window[j - 1] > v; j--)
      window[j] = window[j - 1];
    window[j] = v;
  }
  y[i] = window[width / 2];
}
