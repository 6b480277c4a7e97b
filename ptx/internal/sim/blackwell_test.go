package sim

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

func TestBlackwellKernelsSurviveSchedulesAndSnapshots(t *testing.T) {
	for _, c := range corpusCases(t, "blackwell") {
		t.Run(c.Name, func(t *testing.T) {
			m := c.start(t, Options{Seed: 7})
			m.Observe(&Observer{After: func(x *Exec, _ uint32) {
				if x.Decoded().Op == op.Tcgen05Commit {
					x.Device.Pause()
				}
			}})
			m.Run(2000)
			midway := m.Snapshot()
			c.check(t, m)
			m.Restore(midway)
			c.check(t, m)
			if warned := strings.Contains(fmt.Sprint(m.Caveats()), "NVIDIA's text"); warned != regexp.MustCompile("tcgen05|block_scale|gather4").MatchString(c.PTX) {
				t.Errorf("the caveats are %q", m.Caveats())
			}
		})
	}
}

const blackwellShared = ".shared .align 1024 .b8 tile[32768]; .shared .align 8 .b64 bar; .shared .b32 slot;"

// tensorProgram runs some code in a warp of each block, with all of tensor memory at %r0. In the first thread %p holds.
func tensorProgram(blocks int, body string) program {
	const meet = "barrier.cluster.arrive; barrier.cluster.wait;"
	return program{top: blackwellShared, threads: 32, blocks: blocks, fields: fmt.Sprintf(`"cluster": [%d, 1, 1],`, blocks), body: fmt.Sprintf(`
		tcgen05.alloc.cta_group::%d.sync.aligned.shared::cta.b32 [slot], 512; ld.shared.b32 %%r0, [slot]; mov.u32 %%r8, tile;
		mov.u32 %%r1, %%cluster_ctarank; or.b32 %%r1, %%r1, %%t; setp.eq.u32 %%p, %%r1, 0;`, blocks) + meet + body + meet}
}

// watch runs a program, and hands over the cluster before and after its one instruction of a kind.
func watch(t *testing.T, p program, code op.Code, before, after func(blocks []*Block)) {
	t.Helper()
	m, calls := p.start(t), 0
	hook := func(visit func([]*Block)) func(*Exec, uint32) {
		return func(x *Exec, mask uint32) {
			if mask != 0 && x.Decoded().Op == code {
				calls++
				visit(x.Block.Cluster.Blocks)
			}
		}
	}
	m.Observe(&Observer{Before: hook(before), After: hook(after)})
	if fault := m.Finish(); fault != nil || calls != 2 {
		t.Fatalf("%d calls and the fault %+v", calls, fault)
	}
}

// numberCells makes each cell say where it is: 0xLLCC.
func numberCells(blocks []*Block) {
	for column, cells := range blocks[0].TensorMemory().Columns {
		for lane := range cells {
			cells[lane] = uint32(lane<<8 | column)
		}
	}
}

func TestTensorLoadsAndStoresInEveryShape(t *testing.T) {
	// What thread 23 gets from column 8 on.
	for shape, want := range map[string][4]uint32{
		"32x32b.x4":             {0x1708, 0x1709, 0x170a, 0x170b},
		"16x64b.x4":             {0x0d09, 0x0d0b, 0x0d0d, 0x0d0f},
		"16x128b.x2":            {0x050b, 0x0d0b, 0x050f, 0x0d0f},
		"16x256b.x1":            {0x050e, 0x050f, 0x0d0e, 0x0d0f},
		"16x32bx2.x4":           {0x0718, 0x0719, 0x071a, 0x071b},
		"16x128b.x2.pack::16b":  {0x050f050e, 0x0d0f0d0e, 0x05170516, 0x0d170d16},
		"16x32bx2.x4.pack::16b": {0x07190718, 0x071b071a, 0x071d071c, 0x071f071e},
	} {
		split := strings.Repeat(", 16", strings.Count(shape, "bx2"))
		m := tensorProgram(1, fmt.Sprintf(`tcgen05.ld.sync.aligned.%[1]s.b32 {%%r1, %%r2, %%r3, %%r4}, [%%r0+8]%[2]s;
			tcgen05.st.sync.aligned.%[3]s.b32 [%%r0+64]%[2]s, {%%r4, %%r3, %%r2, %%r1}; tcgen05.wait::st.sync.aligned;
			tcgen05.ld.sync.aligned.%[1]s.b32 {%%r7, %%r6, %%r5, %%r4}, [%%r0+64]%[2]s;
			setp.eq.u32 %%p, %%t, 23; @%%p st.global.v4.b32 [%%out], {%%r4, %%r5, %%r6, %%r7};`, shape, split, strings.Replace(shape, "pack", "unpack", 1))).start(t)
		m.Observe(&Observer{After: func(x *Exec, _ uint32) {
			if x.Decoded().Op == op.Tcgen05Alloc {
				numberCells(x.Block.Cluster.Blocks)
			}
		}})
		wantOutput(t, m, want[:]...)
	}
}

func TestTensorLoadsReduce(t *testing.T) {
	const minusThree, two, nan = 0xc0400000, 0x40000000, 0x7fffffff
	for form, want := range map[string]uint32{
		"max.f32": two, "min.f32": minusThree, "max.abs.f32": 0x40400000, "min.NaN.f32": nan, "max.u32": minusThree, "max.s32": nan, "min.u32": two,
	} {
		wantOutput(t, tensorProgram(1, fmt.Sprintf(`tcgen05.st.sync.aligned.32x32b.x4.b32 [%%r0], {%d, %d, %d, %[2]d};
			tcgen05.ld.red.sync.aligned.32x32b.x4.%[4]s {%%r1, %%r2, %%r3, %%r4}, %%r5, [%%r0]; st.global.b32 [%%own], %%r5;`, nan, two, minusThree, form)).start(t), want)
	}
}

func TestCopiesIntoTensorMemory(t *testing.T) {
	for _, c := range []struct {
		form         string
		lane, column int
		want         uint32
	}{
		{"1.128x256b", 100, 5, 0x00056400}, {"2.128x128b", 100, 3, 0x01036400}, {"1.4x256b", 96, 7, 0x00070300}, {"1.32x128b.warpx4", 100, 1, 0x00010400},
		{"1.64x128b.warpx2::02_13", 70, 0, 0x0600}, {"1.64x128b.warpx2::01_23", 70, 0, 0x2600},
		{"1.128x128b.b8x16.b4x16_p64", 0x21, 0, 0x08040000}, {"1.128x128b.b8x16.b6x16_p32", 0x21, 0, 0x00020400},
	} {
		// Each word of the source holds its block, its place in the row, its row and zero.
		watch(t, tensorProgram(int(c.form[0]-'0'), "@%p tcgen05.cp.cta_group::"+c.form+" [%r0], 0x402000080040;"), op.Tcgen05Cp, func(blocks []*Block) {
			for rank, b := range blocks {
				for i := range 128 * 8 {
					row, word := i/8, i%8
					Put(b.Shared[firstShared+row/8*512+row%8*16+word/4*128+word%4*4:], 4, uint64(rank<<24|word<<16|row<<8))
				}
			}
		}, func(blocks []*Block) {
			if got := blocks[len(blocks)-1].TensorMemory().Columns[c.column][c.lane]; got != c.want {
				t.Errorf("%s: lane %d, column %d holds %#x, want %#x", c.form, c.lane, c.column, got, c.want)
			}
		})
	}
}

func TestShiftsMoveRowsWithinAQuarter(t *testing.T) {
	for code, body := range map[op.Code]string{
		op.Tcgen05Shift: "@%p tcgen05.shift.cta_group::1.down [%r0+0x200010];",
		op.Tcgen05Mma:   "@%p tcgen05.mma.cta_group::1.kind::f16.ashift [%r0], [%r0+16], 0x402000080040, 0x8020010, 0;",
	} {
		watch(t, tensorProgram(1, body), code, numberCells, func(blocks []*Block) {
			c := blocks[0].TensorMemory().Columns
			if got, want := [...]uint32{c[16][32], c[23][62], c[23][63], c[24][32]}, [...]uint32{0x2110, 0x3f17, 0x3f17, 0x2018}; got != want {
				t.Errorf("%s gave %#x, want %#x", code, got, want)
			}
		})
	}
}

// The odd block reaches its peer's mbarrier by clearing a bit of its own one's address, as CUTLASS does.
func TestPairsSignalEachOther(t *testing.T) {
	wantOutput(t, tensorProgram(2, `setp.eq.u32 %p, %t, 0; @%p mbarrier.init.shared.b64 [bar], 3; barrier.cluster.arrive; barrier.cluster.wait;
		@%p tcgen05.commit.cta_group::2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 [bar], 3;
		mov.u32 %r1, %cluster_ctarank; setp.eq.and.u32 %p, %r1, 1, %p; mov.u32 %r2, bar; and.b32 %r3, %r2, 0xfeffffff;
		@%p mbarrier.arrive.shared::cluster.b64 _, [%r3]; barrier.cluster.arrive; barrier.cluster.wait;
		mbarrier.test_wait.parity.shared.b64 %p, [%r2], 0; selp.u32 %r4, 1, 2, %p; mad.wide.u32 %d, %r1, 4, %out; st.global.u32 [%d], %r4;`).start(t), 1, 2)
}

func TestAnAllocationWaitsForFreeColumns(t *testing.T) {
	wantOutput(t, program{top: blackwellShared, threads: 64, body: `setp.lt.u32 %p, %t, 32;
		@!%p tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 256; @!%p tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 256;
		bar.sync 0; @%p tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [tile], 32;
		@!%p tcgen05.dealloc.cta_group::1.sync.aligned.b32 256, 256;
		bar.sync 0; ld.shared.b32 %r0, [tile]; st.global.b32 [%own], %r0;`}.start(t), 256)
}

func TestMisusedTensorMemoryFaults(t *testing.T) {
	const (
		allocate = "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], "
		free     = "tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r0, 512;"
		load     = "tcgen05.ld.sync.aligned.32x32b.x2.b32 {%r1, %r2}, "
		multiply = "@%p tcgen05.mma.cta_group::1.kind::f16 [%r0], 0x40, "
	)
	for _, c := range []struct {
		body, want string
		kind       FaultKind
	}{
		{allocate + "32;", "free columns of tensor memory", Deadlock},
		{allocate + "48;", "not 48", Illegal},
		{free + "tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;" + allocate + "32;", "after tcgen05.relinquish", Illegal},
		{free + free, "column 0 of tensor memory, which is not allocated", OutOfBounds},
		{free + allocate + "32;" + load + "[%r0+31];", "column 32 of tensor memory, which is not allocated", OutOfBounds},
		{load + "[%r0+511];", "column 512", OutOfBounds},
		{load + "[%r0+0x200000];", "only lanes 0 to 31", OutOfBounds},
		{load + "[%t];", "the same address", Illegal},
		{multiply + "0x40, 0x3020010, 0;", "no shape with M = 48", Illegal},
		{multiply + "0x40, 0x8020110, 0;", "types do not go", Illegal},
		{multiply + "0x6000000000000040, 0x8020010, 0;", "no swizzling mode 3", Illegal},
		{multiply + "0x10000000000040, 0x8020010, 0;", "absolute address", Unsupported},
		{"@%p tcgen05.mma.cta_group::1.kind::mxf4.block_scale [%r0], 0x40, 0x40, 0x88820480, [%r0], [%r0], 0;", "K = 96 is not simulated", Unsupported},
		{"@%p tcgen05.shift.cta_group::2.down [%r0];", "even number of blocks", Illegal},
	} {
		if fault := tensorProgram(1, c.body).run(t).Fault(); fault == nil || fault.Kind != c.kind || !strings.Contains(fault.Message, c.want) {
			t.Errorf("%s\ngave %+v, want %s with %q", c.body, fault, c.kind, c.want)
		}
	}
}

func TestCancelledBlocksAreEachDoneOnce(t *testing.T) {
	for seed := range uint64(3) {
		m := program{top: blackwellShared, blocks: 5, options: Options{Seed: seed}, body: `.reg .b128 %answer;
			mov.u32 %r0, %ctaid.x; mov.u32 %r1, 0; mbarrier.init.shared.b64 [bar], 1;
		WORK:	mad.wide.u32 %d, %r0, 4, %out; red.global.add.u32 [%d], 1; mbarrier.arrive.expect_tx.shared.b64 _, [bar], 16;
			clusterlaunchcontrol.try_cancel.async.mbarrier::complete_tx::bytes.multicast::cluster::all.b128 [tile], [bar];
		WAIT:	mbarrier.try_wait.parity.shared.b64 %p, [bar], %r1; @!%p bra WAIT; xor.b32 %r1, %r1, 1;
			ld.shared.b128 %answer, [tile]; clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p, %answer;
			@%p clusterlaunchcontrol.query_cancel.get_first_ctaid.v4.b32.b128 {%r0, _, _, _}, %answer; @%p red.global.or.b32 [%out+20], 8; @%p bra WORK;`}.start(t)
		wantOutput(t, m, 1, 1, 1, 1, 1, 8)
		if finished, total := m.Progress(); finished != total {
			t.Errorf("%d of %d blocks have finished", finished, total)
		}
	}
}

func TestSmallBlackwellForms(t *testing.T) {
	// Byte i of the tile is i, and each lane's %r8 is the address of a row of 16.
	const (
		numbered = `mov.u32 %r8, tile; mad.lo.u32 %r7, %t, 8, %r8; mad.lo.u32 %r0, %t, 0x08080808, 0x03020100; add.u32 %r1, %r0, 0x04040404;
			st.shared.v2.b32 [%r7], {%r0, %r1}; mad.lo.u32 %r8, %t, 16, %r8; mov.b32 %r1, 0; .reg .b16 %h; setp.eq.u32 %p, %t, 5;`
		half = "cvt.u32.u16 %r0, %h;"
	)
	for body, want := range map[string][2]uint32{
		"ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {%r0, %r1}, [%r8];":                                                             {0x71615141, 0x79695949},
		"ldmatrix.sync.aligned.m8n16.x2.shared.b8x16.b4x16_p64 {%r0, %r1}, [%r8];":                                                       {0x01030102, 0x09030902},
		"stmatrix.sync.aligned.m16n8.x1.trans.shared.b8 [%r8], {%r0}; ld.shared.b32 %r0, [tile+56];":                                     {0x6b4b2b0b, 0},
		"st.bulk.weak.shared::cta [tile], 8, 0; ld.shared.b32 %r0, [tile+4]; ld.shared.b32 %r1, [tile+8];":                               {0, 0x0b0a0908},
		"cp.async.bulk.global.shared::cta.bulk_group.cp_mask [%out], [tile], 16, 0x4a; ld.v2.b32 {%r0, %r1}, [%out];":                    {0x03000100, 0x00060000},
		"@%p st.async.release.gpu.b32 [%out], 4; @%p red.async.release.gpu.add.u32 [%out], 3; ld.b32 %r0, [%out];":                       {7, 0},
		"mov.b64 %d, 0x4040000040000000; fma.rn.f32x2 %d, %d, %d, %d; mov.b64 {%r0, %r1}, %d;":                                           {0x40c00000, 0x41400000},
		"cvt.rs.f16x2.f32 %r0, 0f3f800800, 0fbf800800, 0x18000000; cvt.rs.f16x2.f32 %r1, 0f3f800800, 1.0, 0x17ff1fff;":                   {0x3c01bc00, 0x3c003c00},
		"cvt.rs.bf16x2.f32 %r0, 0f7f7f8000, 0fbf808000, 0x80008000; cvt.rs.relu.satfinite.bf16x2.f32 %r1, 0f7f7f8000, -1.0, 0x80000000;": {0x7f80bf81, 0x7f7f0000},
		"cvt.rn.satfinite.s2f6x2.f32 %h, 0.5, -7.0;" + half:                                                                              {0x2080, 0},
		"cvt.rn.satfinite.relu.scaled::n2::ue8m0.s2f6x2.bf16x2 %h, 0x4080bf80, 0x817f;" + half:                                           {0x4000, 0},
		"cvt.rn.scaled::n2::ue8m0.bf16x2.s2f6x2 %r0, 0x20c0, 0x807e; cvt.rn.scaled::n2::ue8m0.bf16x2.e2m1x2 %r1, 0x3a, 0x80ff;":          {0x3f80bf00, 0x40407fff},
	} {
		t.Run(body[:20], func(t *testing.T) {
			wantOutput(t, program{top: blackwellShared, threads: 32, body: numbered + body + "@%p st.global.v2.b32 [%out], {%r0, %r1};"}.start(t), want[:]...)
		})
	}
}

func TestTensorCopyModes(t *testing.T) {
	const (
		load  = "cp.async.bulk.tensor.%s.shared::cta.global.%s.mbarrier::complete_tx::bytes [tile], [%%d, {%s}], [bar]%s;"
		rows  = `"dims": [4, 16], "strides": [16], "box": [4, 1]`
		image = `"dims": [4, 4, 2, 2], "strides": [16, 64, 128], "box": [4, 3], "im2col": {"lower": [-1, 0], "upper": [-1, 0]}`
	)
	for _, c := range []struct {
		tensor, body string
		want         []uint32 // the first element of each row; row r of the tensor starts with 4r + 1
	}{
		{rows, fmt.Sprintf(load, "2d", "tile::gather4", "0, 7, 2, 16, 3", ""), []uint32{29, 9, 0, 13}},
		{rows, fmt.Sprintf(load, "2d", "tile::gather4", "0, 0, 1, 2, 3", "") + "cp.async.bulk.tensor.2d.global.shared::cta.tile::scatter4.bulk_group [%d, {0, 9, 8, 7, 6}], [tile];" +
			fmt.Sprintf(load, "2d", "tile::gather4", "0, 5, 6, 7, 9", ""), []uint32{21, 13, 9, 1}},
		{image, fmt.Sprintf(load, "4d", "im2col::w", "0, 1, 1, 0", ", {2, 0}"), []uint32{21, 25, 0, 49, 53}},
		{image, fmt.Sprintf(load, "4d", "im2col::w::128", "0, 1, 1, 0", ", {0, 1}"), []uint32{25, 29, 49, 53, 57}},
	} {
		text := header + blackwellShared + ".visible .entry k(.param .u64 out, .param .align 64 .b8 map[128]) {" + registers +
			"ld.param.u64 %out, [out]; cvta.param.u64 %d, map; mbarrier.init.shared.b64 [bar], 1;" + c.body
		values := "1"
		for i := range 63 {
			values += fmt.Sprint(", ", i+2)
		}
		for row := range c.want {
			text += fmt.Sprintf("ld.shared.b32 %%r0, [tile+%d]; st.global.b32 [%%out+%d], %%r0;", 16*row, 4*row)
		}
		wantOutput(t, newDevice(t, parseModule(t, text+"}"), fmt.Sprintf(`{"version": 1, "kernel": "k", "grid": [1, 1, 1], "block": [1, 1, 1],
			"buffers": {"a": {"type": "u32", "values": [%s]}, "out": {"type": "u32", "count": 8}},
			"args": [{"buffer": "out"}, {"tensorMap": {"buffer": "a", "type": "u32", %s}}]}`, values, c.tensor), Options{}), c.want...)
	}
}
