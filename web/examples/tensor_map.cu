// nvcc -ptx -arch=compute_90 -lineinfo tensor_map.cu
__device__ unsigned shared_address(const void* p) {
  return __cvta_generic_to_shared(p);
}

struct Barrier {
  unsigned long long state;

  __device__ void init(int count) {
    asm volatile(
        "mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(
            shared_address(this)),
        "r"(count)
        : "memory");
  }

  __device__ void arrive() {
    asm volatile(
        "mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(
            shared_address(this))
        : "memory");
  }

  __device__ void arrive_expecting(int bytes) {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::
            "r"(shared_address(this)),
        "r"(bytes)
        : "memory");
  }

  __device__ void wait(int parity) {
    for (int done = 0, tries = 0; !done; tries++) {
      if (tries == 1 << 22)
        __trap();  // a watchdog
      asm volatile(
          "{\n\t.reg .pred p;\n\tmbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;\n\tselp.b32 %0, 1, 0, p;\n\t}"
          : "=r"(done)
          : "r"(shared_address(this)), "r"(parity)
          : "memory");
    }
  }
};

__device__ void fence_async() {
  asm volatile("fence.proxy.async.shared::cta;" ::
          : "memory");
}

struct alignas(64) TensorMap {
  char opaque[128];
};

__device__ void load_tile(void* to, const TensorMap& map,
    int x, int y, Barrier& done) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::
          "r"(shared_address(to)),
      "l"(&map), "r"(x), "r"(y), "r"(shared_address(&done))
      : "memory");
}

__device__ void store_tile(
    const TensorMap& map, int x, int y, const void* from) {
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::
          "l"(&map),
      "r"(x), "r"(y), "r"(shared_address(from))
      : "memory");
  asm volatile("cp.async.bulk.commit_group;");
  asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}

// Tiles at the edges hang over the matrix: loads fill with
// zeros and stores are clipped. `raw` receives each tile as
// it lies in shared memory under the 128-byte swizzle.
__global__ void add_column(
    const __grid_constant__ TensorMap in,
    const __grid_constant__ TensorMap out, float* raw) {
  __shared__ alignas(1024) float tile[16][32];
  __shared__ Barrier loaded;
  int x = blockIdx.x * 32, y = blockIdx.y * 16,
      col = threadIdx.x;
  bool leader = threadIdx.x == 0 && threadIdx.y == 0;
  if (leader)
    loaded.init(1), fence_async();
  __syncthreads();
  if (leader)
    loaded.arrive_expecting(sizeof tile),
        load_tile(tile, in, x, y, loaded);
  loaded.wait(0);
  for (int row = threadIdx.y; row < 16; row += 4)
    raw[((blockIdx.y * 2 + blockIdx.x) * 16 + row) * 32 +
        col] = tile[row][col];
  __syncthreads();
  for (int row = threadIdx.y; row < 16; row += 4)
    tile[row][col ^ row % 8 * 4] += x + col;
  fence_async();
  __syncthreads();
  if (leader)
    store_tile(out, x, y, tile);
}
