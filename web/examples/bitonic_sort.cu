// nvcc -ptx -arch=compute_80 -lineinfo bitonic_sort.cu
__device__ inline void order(
    float& a, float& b, bool ascending) {
  if ((a > b) == ascending) {
    float t = a;
    a = b;
    b = t;
  }
}

__global__ void bitonic_sort(float* keys) {
  __shared__ float s[256];
  unsigned t = threadIdx.x;
  s[t] = keys[blockIdx.x * 256 + t];
  __syncthreads();
  for (unsigned k = 2; k <= 256; k <<= 1)
    for (unsigned j = k >> 1; j > 0; j >>= 1) {
      if ((t ^ j) > t)
        order(s[t], s[t ^ j], (t & k) == 0);
      __syncthreads();
    }
  keys[blockIdx.x * 256 + t] = s[t];
}
