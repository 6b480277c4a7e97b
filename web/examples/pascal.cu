// nvcc -ptx -arch=compute_80 -lineinfo pascal.cu
__device__ int choose(int n, int k, int* leaves) {
  if (k == 0 || k == n)
    return ++*leaves, 1;
  int left = 0, right = 0,
      ways = choose(n - 1, k - 1, &left) +
      choose(n - 1, k, &right);
  *leaves += left + right + 1;
  return ways;
}

__global__ void pascal(int* ways, int* calls) {
  int n = threadIdx.y, k = threadIdx.x, count = 0;
  if (k > n)
    return;
  ways[n * blockDim.x + k] = choose(n, k, &count);
  calls[n * blockDim.x + k] = count;
}
