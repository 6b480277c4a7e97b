package sim

import (
	"strings"
	"testing"
)

// The cases in testdata/hopper were recorded on an H100 or an H200: sparse and warpgroup products, wmma's
// layouts, bulk and tensor copies, and the corners in which the hardware departs from the manual.
func TestHopperRecordings(t *testing.T) {
	for i, c := range recordedCases(t, "testdata/hopper") {
		t.Run(c.Name, func(t *testing.T) {
			m := c.start(t, Options{Seed: uint64(i % 2)})
			m.Observe(&Observer{Request: func(x *Exec, r *Request) {
				if r.Kind == Atomic {
					t.Errorf("%s counts its mbarrier as a load or a store", x.Instruction().Text)
				}
			}})
			c.check(t, m)
		})
	}
}

func TestPipelinesSurviveSchedulesAndSnapshots(t *testing.T) {
	for _, c := range corpusCases(t, "tensor") {
		t.Run(c.Name, func(t *testing.T) {
			m := c.start(t, Options{Seed: 7})
			m.Run(150)
			early := m.Snapshot()
			c.check(t, m)
			m.Restore(early)
			c.check(t, m)
		})
	}
}

func runHopperBody(t *testing.T, threads int, body string) *Device {
	t.Helper()
	return program{top: ".shared .align 1024 .b8 tile[2048]; .shared .align 8 .b64 bar;", body: body, threads: threads}.run(t)
}

func TestMisusedMatrixAndCopyInstructionsFault(t *testing.T) {
	const multiply = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r0, %r1, %r2, %r3}, %d, %d, 1, 1, 1, 0, 0;"
	for _, c := range []struct {
		threads    int
		body, want string
		kind       FaultKind
	}{
		{1, "mbarrier.arrive.shared.b64 _, [bar];", "has not set it up", BarrierMisuse},
		{1, "mbarrier.init.shared.b64 [bar], 1; mbarrier.inval.shared.b64 [bar]; mbarrier.arrive.shared.b64 _, [bar];", "has not set it up", BarrierMisuse},
		{1, "mbarrier.init.shared.b64 [bar], 0;", "not 0", BarrierMisuse},
		{1, "mbarrier.init.shared.b64 [bar], 2; mbarrier.arrive.shared.b64 _, [bar], 3;", "more arrivals", BarrierMisuse},
		{1, "mbarrier.init.b64 [%out], 1;", "must lie in shared memory", OutOfBounds},
		{1, `mbarrier.init.shared.b64 [bar], 1; mbarrier.arrive.expect_tx.shared.b64 _, [bar], 32;
			cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%out], 16, [bar];
			AGAIN: mbarrier.try_wait.parity.shared.b64 %p, [bar], 0; @!%p bra AGAIN;`, "no thread can go on", Deadlock},
		{1, `mbarrier.init.shared.b64 [bar], 1;
			AGAIN: add.u32 %r0, %r0, 1; mbarrier.try_wait.parity.shared.b64 %p, [bar], 0; @!%p bra AGAIN;`, "no thread can go on", Deadlock},
		{1, "cp.async.bulk.global.shared::cta.bulk_group [%out], [tile], 24;", "multiple of 16", Misaligned},
		{1, "cp.async.bulk.global.shared::cta.bulk_group [%out], [tile], 512;", "past the end", OutOfBounds},
		{1, "cp.async.cg.shared.global [tile+8], [%out], 16;", "not aligned to 16", Misaligned},
		{1, "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%out, {%r0}], [tile];", "not a tensor map", Unsupported},
		{16, "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [tile];", "lane 16", BarrierMisuse},
		{32, "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r0}, [tile];", "takes 2 registers", Unsupported},
		{32, "mma.sync.aligned.m16n8k4.row.col.f32.f16.f16.f32 {%r0}, {%r0}, {%r0}, {%r0};", "shape does not go", Unsupported},
		{64, multiply, "128 threads", BarrierMisuse},
		{128, "mov.b64 %d, 0x3000;" + multiply, "read", OutOfBounds},
	} {
		if fault := runHopperBody(t, c.threads, c.body).Fault(); fault == nil || fault.Kind != c.kind || !strings.Contains(fault.Message, c.want) {
			t.Errorf("%s\ngave %+v, want %s with %q", c.body, fault, c.kind, c.want)
		}
	}
}

// One thread overwrites the tile as soon as its own warp has waited, as pipelines do.
func TestGroupWaitCoversTheWholeWarpgroup(t *testing.T) {
	m := runHopperBody(t, 128, `
		mov.u32 %r4, %tid.x; setp.eq.u32 %p, %r4, 0;
		@%p st.shared.b16 [tile], 0x4000;
		bar.sync 0;
		mov.u64 %d, tile; shr.u64 %d, %d, 4;
		wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r0, %r1, %r2, %r3}, %d, %d, 0, 1, 1, 0, 0;
		wgmma.commit_group.sync.aligned;
		wgmma.wait_group.sync.aligned 0;
		@%p st.shared.b16 [tile], 0;
		red.global.add.f32 [%out], %r0;`)
	// Each warp's first lane has 2×2 twice, since with no strides both halves of K are the same chunk.
	if got, want := Get(m.buffers[0].Bytes(), 4), uint64(0x42000000); m.Fault() != nil || got != want {
		t.Errorf("got %#x and %+v, want %#x", got, m.Fault(), want)
	}
}

func BenchmarkTensor(b *testing.B) {
	for _, c := range corpusCases(b, "tensor") {
		if !strings.HasPrefix(c.Name, "triton") {
			continue
		}
		b.Run(c.Name, func(b *testing.B) {
			for b.Loop() {
				c.check(b, c.start(b, Options{}))
			}
		})
	}
}
