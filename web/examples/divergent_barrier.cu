// nvcc -ptx -arch=compute_80 -lineinfo divergent_barrier.cu
__global__ void swap_pairs(const int* x, int n, int* out) {
  __shared__ int s[64];
  int t = threadIdx.x, v = -1;
  if (t < n) {
    s[t] = x[t];
    __syncthreads();
    v = s[t ^ 1];
  }
  out[t] = v;
}
