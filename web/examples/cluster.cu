// nvcc -ptx -arch=compute_90 -lineinfo cluster.cu
#include <cooperative_groups.h>

// Each block of a cluster holds a quarter of the bins in
// its shared memory.
__global__ void histogram(const int* x, int n, int* bins) {
  __shared__ int mine[64];
  auto cluster = cooperative_groups::this_cluster();
  mine[threadIdx.x] = 0;
  cluster.sync();
  for (int i = blockIdx.x * 64 + threadIdx.x; i < n;
      i += gridDim.x * 64)
    atomicAdd(cluster.map_shared_rank(mine, x[i] / 64) +
            x[i] % 64,
        1);
  cluster.sync();
  atomicAdd(&bins[cluster.block_rank() * 64 + threadIdx.x],
      mine[threadIdx.x]);
}
