// nvcc -ptx -arch=compute_80 -lineinfo off_by_one.cu
__global__ void differences(const int* x, int* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  int here = x[i];
  out[i] = x[i + 1] - here;
}
