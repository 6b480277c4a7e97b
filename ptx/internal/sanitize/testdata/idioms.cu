// Each kernel is correct as it stands, and has one mistake when bug is set. The test runs 3 blocks
// of 64 threads; x holds 0, 1, 2, … and out zeros, 1,024 of each. A kernel's prefix is the kind of
// finding that its mistake gives ("bounds" for out-of-bounds); those that begin with "clean" have none.
// After a change, run compile.sh.
#include <cstdio>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda/atomic>
#include <cuda_fp16.h>
namespace cg = cooperative_groups;

#define CLEAN(name) extern "C" __global__ void clean_##name(int* x, int* out)
#define KERNEL(name)                                                                  \
  template <bool bug> __device__ __forceinline__ void name(int* x, int* out);         \
  extern "C" __global__ void name##_wrong(int* x, int* out) { name<true>(x, out); }   \
  extern "C" __global__ void name##_right(int* x, int* out) { name<false>(x, out); }  \
  template <bool bug> __device__ __forceinline__ void name(int* x, int* out)
#define T ((int)threadIdx.x)
#define I ((int)(blockIdx.x * 64 + threadIdx.x))

KERNEL(race_syncwarp_for_a_block) {
  __shared__ int s[64];
  s[T] = x[T];
  bug ? __syncwarp() : __syncthreads();
  out[I] = s[63 - T];
}

KERNEL(race_syncwarp_by_halves) {
  __shared__ int s[64];
  s[T] = x[T];
  __syncwarp(T & 16 ? 0xffff0000 : 0xffff);
  out[I] = s[T ^ (bug ? 16 : 8)];
}

KERNEL(race_shuffle_orders_nothing) {
  __shared__ int s[64];
  s[T] = x[T];
  int v = __shfl_xor_sync(~0u, T, 1);
  if (!bug) __syncwarp();
  out[I] = s[T ^ 1] + v;
}

KERNEL(race_volatile_warp_reduction) {
  __shared__ volatile int s[64];
  s[T] = x[T];
  __syncthreads();
  if (T >= 32) return;
  for (int d = 32; d > 0; d /= 2) {
    if (T < d) s[T] += s[T + d];
    if (!bug) __syncwarp();
  }
  if (T == 0) out[blockIdx.x] = s[0];
}

KERNEL(race_broadcast_overwritten) {
  __shared__ int s;
  if (T == 63) s = x[5];
  __syncthreads();
  out[I] = s;
  bug ? __syncwarp() : __syncthreads();
  if (T == 63) s = x[6];
  __syncthreads();
  out[I + 256] = s;
}

KERNEL(race_lanes_store_to_one_place) {
  __shared__ int s[2];
  s[T / 32] = x[bug ? T : T / 32];
  __syncthreads();
  out[I] = s[0];
}

KERNEL(race_bit_fields) {
  __shared__ unsigned char bits[64];
  bits[T] = 0;
  __syncthreads();
  bits[bug ? T / 8 : T] |= 1 << T % 8;
  __syncthreads();
  out[I] = bits[T];
}

KERNEL(race_clearing_against_atomics) {
  __shared__ int total;
  if (T == 0) total = 0;
  if (!bug) __syncthreads();
  atomicAdd(&total, x[T]);
  __syncthreads();
  out[I] = total;
}

KERNEL(race_reading_against_atomics) {
  __shared__ int total;
  if (T == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, x[T]);
  if (!bug) __syncthreads();
  if (T == 63) out[I] = total;
}

KERNEL(race_stencil_in_place) { (bug ? x : out)[I + 1] = x[I] + x[I + 2]; }

KERNEL(race_barrier_does_not_span_blocks) {
  out[I] = x[I];
  __syncthreads();
  out[I + 256] = out[bug ? (I + 64) % 192 : I ^ 32];
}

KERNEL(race_table_read_by_all_then_written) {
  int v = x[0];
  __syncthreads();
  if (I == 191) x[bug ? 0 : 1] = v + 1;
  out[I] = v;
}

KERNEL(race_block_scope_atomic) { bug ? atomicAdd_block(out, 1) : atomicAdd(out, 1); }

KERNEL(race_lock_without_fence) {
  if (T % 16) return;
  while (atomicCAS(out, 0, 1) != 0) {}
  if (!bug) __threadfence();
  out[1] += x[I];
  if (!bug) __threadfence();
  atomicExch(out, 0);
}

KERNEL(race_last_block_with_narrow_fence) {
  __shared__ bool last;
  out[I + 64] = x[I];
  bug ? __threadfence_block() : __threadfence();
  __syncthreads();
  if (T == 0) last = atomicInc((unsigned*)out, gridDim.x) == gridDim.x - 1;
  __syncthreads();
  if (!last) return;
  __threadfence();
  out[T + 512] = out[T + 64] + out[T + 128] + out[T + 192];
  if (T == 0) out[0] = 0;
}

KERNEL(race_volatile_flag_without_fence) {
  volatile int* v = out;
  if (I == 191) {
    v[1] = 42;
    if (!bug) __threadfence();
    v[0] = 1;
  } else if (I == 0) {
    while (v[0] == 0) {}
    __threadfence();
    out[2] = v[1];
  }
}

KERNEL(race_relaxed_where_acquire_is_needed) {
  cuda::atomic_ref<int, cuda::thread_scope_device> flag(*out);
  if (I == 70) {
    out[1] = 42;
    flag.store(1, cuda::memory_order_release);
  } else if (I == 0) {
    while (flag.load(bug ? cuda::memory_order_relaxed : cuda::memory_order_acquire) == 0) {}
    out[2] = out[1];
  }
}

KERNEL(race_write_after_arriving) {
  __shared__ int s[32];
  if (T < 32) {
    if (!bug) s[T] = x[T];
    asm volatile("bar.arrive 1, 64;" ::: "memory");
    if (bug) s[T] = x[T];
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[I] = s[T - 32];
  }
}

KERNEL(race_chain_of_blocks) {
  if (T == 0 && blockIdx.x > 0) {
    while (atomicAdd(out, 0) != blockIdx.x) {}
    __threadfence();
  }
  if (!bug) __syncthreads();
  out[T + 64] += x[I];
  __syncthreads();
  if (T == 0) {
    __threadfence();
    atomicAdd(out, 1);
  }
}

KERNEL(race_volatile_winner) {
  __shared__ volatile int winner;
  if (bug ? T % 32 == 0 : T == 0) winner = x[T];
  __syncthreads();
  out[I] = winner;
}

KERNEL(race_named_barrier_leaves_a_warp_out) {
  __shared__ int s[32];
  if (T < 32) s[T] = x[T];
  if (!bug) __syncthreads();
  if (T < 32) return;
  asm volatile("bar.sync 1, 32;" ::: "memory");
  out[I] = s[T - 32];
}

KERNEL(bounds_shared_array_into_the_next) {
  __shared__ int a[64], b[64];
  a[T] = b[T] = x[T];
  __syncthreads();
  out[I] = a[bug ? T + 1 : T] + b[63 - T];
}

KERNEL(bounds_local_array_into_the_next) {
  int a[8], b[8];
  for (int i = 0; i < 8; i++) a[i] = x[i + T], b[i] = x[i + 9 + T];
  out[I] = a[x[T] % (bug ? 9 : 8)] + b[x[T] % 8];
}

__constant__ int table[16], next_table[16];

KERNEL(bounds_constant_table) { out[I] = table[x[T] % (bug ? 17 : 16)] + next_table[T % 16]; }

KERNEL(misaligned_pair_in_shared_memory) {
  __shared__ __align__(8) int s[128];
  s[T] = s[T + 64] = T;
  __syncthreads();
  ((long long*)out)[I] = *(long long*)&s[bug ? x[T] : 2 * x[T]];
}

KERNEL(deadlock_lock_never_released) {
  if (T) return;
  while (atomicCAS(out, 0, 1) != 0) {}
  if (!bug) atomicExch(out, 0);
}

KERNEL(uninitialized_byte_widened) {
  __shared__ signed char s[64];
  if (!bug || T > 0) s[T] = T;
  __syncthreads();
  out[I] = s[63 - T] * 2;
}

KERNEL(uninitialized_and_printed) {
  __shared__ int s[64];
  if (!bug || T > 0) s[T] = T;
  __syncthreads();
  if (I == 0) printf("%d %d\n", T, s[x[0]]);
}

KERNEL(uninitialized_halo) {
  __shared__ int s[66];
  s[T + 1] = x[T];
  if (!bug && T < 2) s[T * 65] = 0;
  __syncthreads();
  out[I] = s[T] + s[T + 2];
}

KERNEL(uninitialized_histogram) {
  __shared__ int bins[64];
  if (T < (bug ? 32 : 64)) bins[T] = 0;
  __syncthreads();
  atomicAdd(&bins[x[I] * 7 % 64], 1);
  __syncthreads();
  atomicAdd(&out[T], bins[T]);
}

KERNEL(uninitialized_tail_of_a_reduction) {
  __shared__ float s[64];
  if (T < x[50]) s[T] = x[T];
  else if (!bug) s[T] = 0;
  for (int d = 32; d > 0; d /= 2) {
    __syncthreads();
    if (T < d) s[T] += s[T + d];
  }
  if (T == 0) out[blockIdx.x] = s[0];
}

KERNEL(uninitialized_partials_shuffled) {
  __shared__ int partial[32];
  if (T % 32 == 0) partial[T / 32] = x[T];
  __syncthreads();
  int v = partial[T % 32];
  if (!bug && T % 32 >= 2) v = 0;
  for (int d = 16; d > 0; d /= 2) v += __shfl_down_sync(~0u, v, d);
  if (T == 0) out[blockIdx.x] = v;
}

KERNEL(uninitialized_local_array) {
  int a[16];
  for (int i = 0; i < x[bug ? 8 : 16]; i++) a[i] = x[i + T];
  out[I] = a[x[T] % 16];
}

KERNEL(uninitialized_index) {
  __shared__ int order[64];
  if (!bug || T > 0) order[T] = 63 - T;
  __syncthreads();
  out[I] = x[order[T] & 63];
}

KERNEL(uninitialized_flag) {
  __shared__ volatile int found;
  if (T == 0 && !bug) found = 0;
  __syncthreads();
  if (x[T] > 1000) found = 1;
  __syncthreads();
  if (found) out[I] = 1;
}

KERNEL(uninitialized_heap) {
  if (T > 1) return;
  int* p = (int*)malloc(16);
  for (int i = 0; i < x[bug ? 3 : 4]; i++) p[i] = i;
  out[I] = p[x[3]];
  free(p);
}

KERNEL(barrier_skipped_by_a_whole_warp) {
  __shared__ int s[64];
  s[T] = x[T];
  if (!bug || T < 32) __syncthreads();
  out[I] = s[T];
}

KERNEL(barrier_in_an_uneven_loop) {
  int sum = 0;
  for (int i = bug ? T : 0; i < x[100]; i += 64) {
    sum += x[i];
    __syncthreads();
  }
  out[I] = sum;
}

KERNEL(barrier_skipped_on_every_round) {
#pragma unroll 1
  for (int i = 0; i < x[3]; i++) {
    if (!bug || T < x[40]) __syncthreads();
    out[I] += i;
  }
}

KERNEL(barrier_inside_the_guard_of_a_reduction) {
  __shared__ int s[64];
  s[T] = x[T];
  __syncthreads();
  for (int d = blockDim.x / 2; d > 0; d /= 2) {
    if (T < d) {
      s[T] += s[T + d];
      if (bug) __syncthreads();
    }
    if (!bug) __syncthreads();
  }
  if (T == 0) out[blockIdx.x] = s[0];
}

KERNEL(barrier_masks_differ) { out[I] = __shfl_sync(T & 16 ? 0xffff0000 : bug ? ~0u : 0xffff, x[T], T | 1); }

KERNEL(barrier_in_both_branches) {
  __shared__ int s[64];
  if ((bug ? T : blockIdx.x) % 2) {
    s[T] = x[T];
    __syncthreads();
    out[I] = s[T ^ 1];
  } else {
    s[T] = atomicAdd(&out[512], 1);
    __syncthreads();
    atomicAdd(&out[I], s[T ^ 2]);
  }
}

KERNEL(barrier_counts_differ) {
  asm volatile("bar.sync 1, %0;" ::"r"(bug && T >= 32 ? 96 : 64) : "memory");
  if (bug) return;
  out[I] = 1;
}

KERNEL(barrier_mask_names_absent_lanes) {
  int v = x[T];
  if (T % 32 < 16) v += __shfl_xor_sync(bug ? ~0u : 0xffff, v, 1);
  out[I] = v;
}

KERNEL(barrier_shuffle_from_outside_the_mask) {
  if (T % 32 >= 16) return;
  int v = x[T];
  for (int d = bug ? 16 : 8; d > 0; d /= 2) v += __shfl_down_sync(0xffff, v, d);
  if (T % 32 == 0) out[I] = v;
}

KERNEL(race_last_block_without_acquire) {
  __shared__ bool last;
  out[I + 64] = x[I];
  __syncthreads();
  if (T == 0) last = cuda::atomic_ref<int, cuda::thread_scope_device>(*out).fetch_add(1, bug ? cuda::memory_order_release : cuda::memory_order_acq_rel) == 2;
  __syncthreads();
  if (last) out[T + 512] = out[T + 64] + out[T + 128] + out[T + 192];
}

KERNEL(uninitialized_bits_beside_a_sum) {
  __shared__ unsigned s[64];
  *(unsigned short*)&s[T] = x[T];
  __syncthreads();
  out[I] = (s[63 - T] - x[I] + 7) & (bug ? 0x1ffff : 0xffff);
}

KERNEL(uninitialized_bits_kept_by_a_shift) {
  __shared__ int s[64];
  *(char*)&s[T] = x[T];
  __syncthreads();
  int shift = x[bug ? 20 : 24];
  out[I] = s[63 - T] << shift >> shift;
}

KERNEL(uninitialized_bits_compared) {
  __shared__ unsigned s[64];
  *(char*)&s[T] = 1;
  __syncthreads();
  if (s[63 - T] != x[bug ? 1 : 2]) out[I] = 1;
}

KERNEL(uninitialized_carry_of_a_long_sum) {
  __shared__ unsigned long long s[64];
  ((unsigned*)&s[T])[bug] = x[T];
  __syncthreads();
  out[I] = (s[63 - T] + x[I] + 1) >> (bug ? 32 : 0);
}

KERNEL(uninitialized_member_after_two_copies) {
  __shared__ uchar4 s[64];
  s[T].x = s[T].y = s[T].z = x[T];
  __syncthreads();
  ((uchar4*)out)[I] = s[63 - T];
  __syncthreads();
  uchar4 v = ((uchar4*)out)[I ^ 1];
  out[I + 256] = v.x + (bug ? v.w : v.z);
}

KERNEL(uninitialized_counter_packed_in_a_word) {
  __shared__ unsigned counts;
  if (T == 0) *(unsigned short*)&counts = 0;
  __syncthreads();
  atomicAdd(&counts, 1);
  __syncthreads();
  out[I] = ((unsigned short*)&counts)[bug];
}

KERNEL(barrier_skipped_with_the_rest_copied) {
  __shared__ int s[64];
  int v = -1;
  if (T < x[40]) {
    s[T] = x[T];
    __syncthreads();
    v = s[T ^ 1];
  } else if (!bug) {
    out[I + 256] = 1;
    return;
  }
  if (T < x[40]) v *= x[3];
  out[I] = v;
}

KERNEL(barrier_vote_skipped_in_late_rounds) {
  int sum = 0;
#pragma unroll 1
  for (int i = 0; i < x[4]; i++) {
    bool mine = T % 32 < 32 - 4 * i;
    unsigned members = bug ? ~0u : __ballot_sync(~0u, mine);
    if (mine) sum += __popc(__ballot_sync(members, x[T + i] & 1));
    out[I + 192 * i] = sum;
  }
}

CLEAN(spare_threads_mark_their_results) {
  __shared__ int s[64];
  if (T >= x[40]) {
    out[I] = -1;
    return;
  }
  s[T] = x[T];
  __syncthreads();
  out[I] = s[T ^ 1];
}

CLEAN(groups_leave_a_loop_of_shuffles) {
  for (int i = T; i < x[72]; i += 64) {
    int v = x[i];
    for (int d = x[4]; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d);
    out[blockIdx.x * 128 + i] = v;
  }
}

CLEAN(one_member_of_a_padded_struct_changed) {
  struct __align__(4) Small { char tag; short value; };
  __shared__ Small s[64];
  s[T].tag = T, s[T].value = x[T];
  __syncthreads();
  Small mine = s[63 - T];
  mine.value += x[I];
  ((Small*)out)[I] = mine;
}

struct Gaps { char a; int b; short c; };
__device__ __noinline__ Gaps with_gaps(int v) {
  Gaps g;
  g.a = g.b = g.c = v;
  return g;
}

CLEAN(padding_returned_by_a_function) {
  __shared__ Gaps s[64];
  s[T] = with_gaps(x[T]);
  __syncthreads();
  ((Gaps*)out)[I] = s[63 - T];
}

CLEAN(all_raise_one_flag) {
  __shared__ int any;
  if (T == 0) any = 0;
  __syncthreads();
  if (x[I] % 3 == 0) any = 1, out[0] = 1;
  __syncthreads();
  out[I + 1] = any;
}

CLEAN(compare_and_swap_loop) {
  int old = *out, assumed;
  do {
    assumed = old;
    old = atomicCAS(out, assumed, assumed * 3 + T);
  } while (assumed != old);
}

CLEAN(compare_and_swap_loop_on_floats) {
  float* sum = (float*)out;
  float old = *sum;
  for (int seen; (seen = atomicCAS(out, __float_as_int(old), __float_as_int(old + T))) != __float_as_int(old);) old = __int_as_float(seen);
}

CLEAN(slots_from_a_counter) { out[1 + atomicAdd(out, 1)] = x[I]; }

CLEAN(last_thread_resets_the_counter) {
  if (atomicAdd(out, 1) == 191) out[0] = 0;
}

CLEAN(volatile_early_out) {
  volatile int* found = out;
  for (int i = I; i < 1024 && !*found; i += 192)
    if (x[i] % 100 == 99) *found = i;
}

CLEAN(lock_in_shared_memory) {
  __shared__ int lock, sum;
  if (T == 0) lock = sum = 0;
  __syncthreads();
  while (atomicCAS_block(&lock, 0, 1) != 0) {}
  __threadfence_block();
  sum += T;
  __threadfence_block();
  atomicExch_block(&lock, 0);
  __syncthreads();
  out[I] = sum;
}

CLEAN(relaxed_flag_with_fences) {
  cuda::atomic_ref<int, cuda::thread_scope_device> flag(*out);
  if (I == 70) {
    out[1] = 42;
    cuda::atomic_thread_fence(cuda::memory_order_release, cuda::thread_scope_device);
    flag.store(1, cuda::memory_order_relaxed);
  } else if (I == 0) {
    while (flag.load(cuda::memory_order_relaxed) == 0) {}
    cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device);
    out[2] = out[1];
  }
}

CLEAN(work_then_exit_before_the_barrier) {
  __shared__ int s[64];
  s[T] = x[T];
  if (T >= x[40]) return;
  __syncthreads();
  out[I] = s[T + 20];
}

CLEAN(threads_leave_a_loop_to_exit) {
  __shared__ int s[64];
  s[T] = x[T];
  for (int d = x[32]; d > 0; d /= 2) {
    if (T >= d) return;
    __syncthreads();
    s[T] += s[T + d];
  }
  out[I] = s[0];
}

CLEAN(barrier_every_other_round_and_early_exits) {
  int sum = 0;
#pragma unroll 1
  for (int i = 0; i < x[8]; i++) {
    if (T >= 64 - 7 * i) return;
    if (x[i] % 2) __syncthreads();
    sum += x[i + T];
  }
  out[I] = sum;
}

CLEAN(one_bit_field_set) {
  struct Fields { unsigned low : 4, high : 4; };
  __shared__ Fields s[64];
  s[T].low = T;
  __syncthreads();
  out[I] = s[63 - T].low;
  ((Fields*)out)[I + 256] = s[63 - T];
}

CLEAN(local_arrays_swapped) {
  int a[8], b[8], *from = a, *to = b;
  for (int i = 0; i < 8; i++) a[i] = x[i + T];
  for (int round = 0; round < x[3]; round++) {
    for (int *p = from, *q = to + x[8]; q != to;) *--q = *p++ + 1;
    int* other = from;
    from = to, to = other;
  }
  out[I] = from[x[T] % 8];
}

CLEAN(garbage_read_and_dropped) {
  __shared__ int s[128];
  s[T] = x[T];
  __syncthreads();
  int next = ((volatile int*)s)[T + 1];
  out[I] = T < 63 ? next : 0;
  out[I + 256] = next & -(T < x[63]);
  out[I + 512] = next * (T < x[63]);
}

struct __align__(16) Padded { char tag; double value; };

CLEAN(padding_copied_out) {
  __shared__ Padded s[64];
  s[T].tag = T, s[T].value = x[T];
  __syncthreads();
  ((Padded*)out)[I] = s[63 - T];
}

CLEAN(half_of_a_pair_unused) {
  __shared__ __half2 s[64];
  s[T].x = __int2half_rn(x[T]);
  __syncthreads();
  out[I] = __half2int_rn(__low2half(__hadd2(s[63 - T], s[T])));
}

CLEAN(shuffle_from_absent_lanes_dropped) {
  unsigned mask = __ballot_sync(~0u, T % 32 < 20);
  if (T % 32 >= 20) return;
  int v = x[T];
  for (int d = 16; d > 0; d /= 2) {
    int other = __shfl_down_sync(mask, v, d);
    if (T % 32 + d < 20) v += other;
  }
  out[I] = v;
}

CLEAN(value_set_in_one_lane_and_broadcast) {
  int base;
  if (T % 32 == 0) base = atomicAdd(out, 32);
  out[1 + __shfl_sync(~0u, base, 0) + T % 32] = T;
}

CLEAN(syncwarp_in_both_branches) {
  __shared__ int s[64];
  if (T % 2) {
    s[T] = x[T];
    __syncwarp();
    out[I] = s[T ^ 1];
  } else {
    s[T] = atomicAdd(&out[512], 1);
    __syncwarp();
    atomicAdd(&out[I], s[T ^ 3]);
  }
}

CLEAN(tiles_and_cub) {
  __shared__ int s[64];
  __shared__ cub::BlockReduce<int, 64>::TempStorage forSum;
  __shared__ cub::WarpScan<int, 8>::TempStorage forScan[8];
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  s[T] = cg::reduce(tile, x[T], cg::plus<int>());
  tile.sync();
  int scanned;
  cub::WarpScan<int, 8>(forScan[T / 8]).InclusiveSum(s[T ^ 7], scanned);
  int sum = cub::BlockReduce<int, 64>(forSum).Sum(scanned, x[40]);
  if (T == 0) out[blockIdx.x] = sum;
}

CLEAN(tile_of_two_warps) {
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  out[I] = cg::reduce(tile, x[I], cg::plus<int>());
}
