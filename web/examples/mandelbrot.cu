// nvcc -ptx -arch=compute_80 -fmad=false -lineinfo mandelbrot.cu
__global__ void mandelbrot(unsigned short* image, int w,
    int h, float x0, float y0, float step, int limit) {
  int px = blockIdx.x * blockDim.x + threadIdx.x,
      py = blockIdx.y * blockDim.y + threadIdx.y;
  if (px >= w || py >= h)
    return;
  float cx = x0 + px * step, cy = y0 + py * step, x = 0,
        y = 0;
  int n = 0;
  for (; n < limit && x * x + y * y <= 4; n++) {
    float next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  image[py * w + px] = n;
}
