// nvcc -ptx -arch=compute_80 -lineinfo grayscale.cu
__global__ void to_gray(const uchar4* __restrict__ rgba,
    unsigned char* __restrict__ gray, size_t n) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x;
      i < n; i += (size_t)gridDim.x * blockDim.x) {
    uchar4 p = rgba[i];
    gray[i] = (299 * p.x + 587 * p.y + 114 * p.z) / 1000 *
        p.w / 255;
  }
}
