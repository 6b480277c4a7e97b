// nvcc -ptx -arch=compute_80 -lineinfo nbody.cu
__global__ void accelerations(const float4* body,
    float3* acceleration, int n, float softening) {
  extern __shared__ float4 tile[];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 me = body[i];
  float3 a = {0, 0, 0};
  for (int base = 0; base < n; base += blockDim.x) {
    tile[threadIdx.x] = body[base + threadIdx.x];
    __syncthreads();
#pragma unroll 4
    for (int j = 0; j < blockDim.x; j++) {
      float dx = tile[j].x - me.x, dy = tile[j].y - me.y,
            dz = tile[j].z - me.z;
      float r = rsqrtf(
                dx * dx + dy * dy + dz * dz + softening),
            s = tile[j].w * r * r * r;
      a.x += dx * s, a.y += dy * s, a.z += dz * s;
    }
    __syncthreads();
  }
  acceleration[i] = a;
}
