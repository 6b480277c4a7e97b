// nvcc -ptx -arch=compute_80 -lineinfo spin_lock.cu
// Lanes of one warp compete for the lock, which needs
// independent thread scheduling.
__global__ void deposit(
    const int* amount, int* lock, volatile int* account) {
  int v = amount[blockIdx.x * blockDim.x + threadIdx.x];
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  account[0] = account[0] + v;
  account[1] = account[1] + 1;
  __threadfence();
  atomicExch(lock, 0);
}
