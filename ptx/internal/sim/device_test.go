package sim

import (
	"encoding/binary"
	"runtime"
	"sync"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/launch"
)

// counting adds %ntid.x * %nctaid.x to a variable of its module, and stores the sum.
const counting = header + heapFunctions + `.global .u32 total = 100; .shared .u32 tile;
.entry k(.param .u64 out) {` + registers + `
	mov.u32 %t, %tid.x; mov.u32 %r0, %ntid.x; st.shared.u32 [tile], %r0; setp.ne.u32 %p, %t, 0; @%p ret;
	call (%d), malloc, (16); ld.shared.u32 %r0, [tile]; st.u32 [%d], %r0; ld.u32 %r0, [%d];
	atom.global.add.u32 %r1, [total], %r0; add.u32 %r1, %r1, %r0; ld.param.u64 %out, [out]; st.global.u32 [%out], %r1;
}`

func TestLaunchesShareADevice(t *testing.T) {
	first, second := NewProgram(ir.NewModule(parseModule(t, counting))), NewProgram(ir.NewModule(parseModule(t, counting)))
	d := NewDevice(64, Options{})
	var outputs []*Allocation
	launches := []struct {
		program               *Program
		blocks, threads, want uint32
	}{{first, 1, 32, 132}, {first, 3, 10, 162}, {second, 2, 64, 228}, {first, 1, 1, 163}}
	for _, c := range launches {
		out := &Allocation{Name: "out", Space: syntax.Global, Size: 4}
		if err := d.Allocate(out); err != nil {
			t.Fatal(err)
		}
		err := d.Enqueue(Config{
			Program: c.program, Entry: c.program.Module.Function("k"), Grid: [3]uint32{c.blocks, 1, 1}, Block: [3]uint32{c.threads, 1, 1},
			Cluster: [3]uint32{1, 1, 1}, Arguments: [][]byte{binary.LittleEndian.AppendUint64(nil, out.Address)},
		})
		if err != nil || d.Finish() != nil {
			t.Fatal(err, d.Fault())
		}
		outputs = append(outputs, out)
	}
	for i, c := range launches {
		if got := Get(outputs[i].Bytes(), 4); got != uint64(c.want) {
			t.Errorf("launch %d stored %d, want %d", i, got, c.want)
		}
	}
	if finished, total := d.Progress(); finished != 7 || total != 7 || len(first.functions) != 1 {
		t.Errorf("%d of %d blocks have finished, from %d lowered functions", finished, total, len(first.functions))
	}
}

// A lowered instruction that kept anything of a run would mix these up, and the race detector would see it.
func TestDevicesShareAProgram(t *testing.T) {
	for _, folder := range []string{"testdata/hopper", "testdata/texture"} {
		for i, c := range recordedCases(t, folder) {
			if testing.Short() && i%8 != 0 {
				continue
			}
			shared := NewProgram(ir.NewModule(parseModule(t, c.PTX)))
			var devices [2]*Device
			var running sync.WaitGroup
			for i := range devices {
				file := must(launch.Parse(c.Launch, launch.Options{}))
				running.Go(func() {
					devices[i] = must(LoadFile(shared, file, Options{}))
					for devices[i].Run(3) == Running {
						runtime.Gosched()
					}
				})
			}
			running.Wait()
			for _, d := range devices {
				c.check(t, d)
			}
		}
	}
}

func TestSnapshotsCrossLaunches(t *testing.T) {
	d := newDevice(t, parseModule(t, counting), `{"version": 1, "buffers": {"out": {"type": "u32", "count": 1}}, "steps": [
		{"kernel": "k", "grid": [2], "block": [5], "args": [{"buffer": "out"}]},
		{"kernel": "k", "grid": [3], "block": [7], "args": [{"buffer": "out"}]}]}`, Options{})
	snapshots := []*Snapshot{d.Snapshot()}
	for d.Run(4) == Running {
		snapshots = append(snapshots, d.Snapshot())
	}
	for _, s := range snapshots {
		d.Restore(s)
		wantOutput(t, d, 131)
	}
}
