// nvcc -ptx -arch=compute_80 -lineinfo missing_barrier.cu
__global__ void reverse(int* x) {
  __shared__ int s[128];
  int t = threadIdx.x;
  s[t] = x[t];
  x[t] = s[127 - t];
}
