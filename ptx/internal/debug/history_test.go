package debug

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/run"
	"github.com/warpglass/warpglass/ptx/internal/sim"
	"github.com/warpglass/warpglass/ptx/internal/testkit/ptxastest"
)

// digest sums up all that can be seen of a machine.
func digest(m *sim.Device) uint64 {
	h := fnv.New64a()
	h.Write(fmt.Append(nil, m.Status(), m.Steps(), m.ThreadInstructions(), m.Output()))
	for _, a := range m.Allocations(syntax.Global) {
		h.Write(a.Bytes())
	}
	for _, c := range m.Clusters() {
		for _, b := range c.Blocks {
			h.Write(fmt.Append(nil, b.Index, b.Barriers, b.Mbarriers()))
			h.Write(b.Shared)
			for _, w := range b.Warps {
				h.Write(warpBytes(w))
			}
		}
	}
	return h.Sum64()
}

func warpBytes(w *sim.Warp) (data []byte) {
	for _, s := range w.Splits {
		data = fmt.Append(data, s.Mask, s.PC, s.Wait, len(s.Joins))
		for rest := s.Mask; rest != 0; rest &= rest - 1 {
			data = append(data, w.Local(sim.FirstLane(rest))...)
			for f := s.Frame; f != nil; f = f.Caller {
				for reg := range f.Function.Registers {
					data = binary.LittleEndian.AppendUint64(data, f.Register(int32(reg), 0, sim.FirstLane(rest)))
				}
			}
		}
	}
	return data
}

// checkTimeTravel compares a debugger that jumps about at random with a machine that only ever goes forward.
func checkTimeTravel(t *testing.T, job *run.Job, limit int64, visits int) {
	t.Helper()
	plain, err := job.Device()
	if err != nil {
		t.Fatal(err)
	}
	s, random := open(t, job, limit), rand.New(rand.NewPCG(job.Seed, 7))
	s.nearby = 8 << random.IntN(5) // so that these short runs have waypoints
	length := s.do(Move{Kind: "run"}).Step
	steps, seen := []int64{}, map[int64]uint64{}
	for step := int64(0); ; step = min(step+1+random.Int64N(2*length/int64(visits)+1), length) {
		plain.Run(step - plain.Steps())
		if steps, seen[step] = append(steps, step), digest(plain); step == length {
			break
		}
	}
	random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	for _, step := range steps {
		s.do(Move{Kind: "seek", Moment: Moment{Step: step}})
		lookAround(s, random)
		if digest(s.Device()) != seen[step] {
			t.Fatalf("the state at step %d of %d is not the one seen on the way forward", step, length)
		}
		s.do(Move{Kind: []MoveKind{"step", "over", "out", "barrier"}[random.IntN(4)], Backward: random.IntN(2) == 0})
	}
	if s.bytes > limit {
		t.Errorf("the history holds %d bytes, more than its limit of %d", s.bytes, limit)
	}
}

// lookAround uses every view and follows a value to its origin, none of which may disturb the run.
func lookAround(s session, random *rand.Rand) {
	here := s.Moment()
	s.Course()
	for _, r := range s.Regions() {
		if _, err := s.Cells(MemoryQuery{Space: r.Space, Name: r.Name, Type: r.Type, Count: 4}); err != nil {
			s.tb.Errorf("%s: %v", r.Name, err)
		}
	}
	if list := s.Registers(RegisterQuery{List: true}).List; len(list) > 0 {
		place := list[random.IntN(len(list))].Place
		place.Lane = sim.FirstLane(s.State().Active)
		for range 4 {
			inputs := s.do(Move{Kind: "origin", Place: place}).Origin.Inputs
			if len(inputs) == 0 {
				break
			}
			place = inputs[random.IntN(len(inputs))].Place
		}
	}
	s.do(Move{Kind: "moment", Moment: here})
}

func TestGoingBackGivesTheStateSeenGoingForward(t *testing.T) {
	for i, module := range ptxastest.Modules(t) {
		t.Run(module.Name, func(t *testing.T) { checkTimeTravel(t, prepare(t, module.Text, "", uint64(i%3)), HistoryLimit, 25) })
	}
	t.Run("every step", func(t *testing.T) { checkTimeTravel(t, prepare(t, mirror, mirrorLaunch, 5), HistoryLimit, 1000) })
	t.Run("fault", func(t *testing.T) {
		checkTimeTravel(t, prepare(t, mirror, strings.ReplaceAll(mirrorLaunch, "192", "150"), 0), HistoryLimit, 1000)
	})
	t.Run("thinned history", func(t *testing.T) { checkTimeTravel(t, prepare(t, counter, counterLaunch("3", "3000"), 0), 1<<20, 25) })
	t.Run("no room for history", func(t *testing.T) { checkTimeTravel(t, prepare(t, counter, counterLaunch("2", "500"), 1), 1000, 10) })
}

func TestGoingBackInRecordedKernels(t *testing.T) {
	patterns := []string{"faults/b*", "kernels/malloc_list", "kernels/printf_formats", "kernels/named_barriers", "kernels/struct_calls_debug",
		"tensor/mbarrier_ring", "tensor/mma_ldmatrix_gemm", "tensor/tma_swizzle_tile"}
	for _, name := range corpus.Glob(t, patterns...) {
		t.Run(name, func(t *testing.T) {
			job := prepare(t, string(corpus.Read(t, path.Join(name, "kernel.ptx"))), string(corpus.Read(t, path.Join(name, "launch.json"))), 0)
			checkTimeTravel(t, job, HistoryLimit, 15)
		})
	}
}

func TestHistoryStaysWithinItsLimitAsTheRunGrows(t *testing.T) {
	const limit = 2 << 20
	s := open(t, prepare(t, counter, counterLaunch("1", "0"), 0), limit)
	for step := int64(0); step < 400_000; step += 5000 {
		s.seek(step)
		var snapshots []*sim.Snapshot
		for _, c := range s.checkpoints {
			snapshots = append(snapshots, c.snapshot)
		}
		if held := sim.SnapshotBytes(snapshots); held > limit || held != s.bytes {
			t.Fatalf("at step %d the history holds %d bytes and counts %d", step, held, s.bytes)
		}
	}
	if s.spacing == firstSpacing || len(s.checkpoints) < 3 {
		t.Errorf("%d checkpoints, %d steps apart: want a few, thinned", len(s.checkpoints), s.spacing)
	}
}

// BenchmarkStep steps back and forth at random moments of a run of 10 million thread-instructions.
func BenchmarkStep(b *testing.B) {
	s, random := start(b, counter, counterLaunch("40", "1000")), rand.New(rand.NewPCG(1, 2))
	length := s.do(Move{Kind: "run"}).Step
	for b.Loop() {
		s.do(Move{Kind: "seek", Moment: Moment{Step: random.Int64N(length)}})
		s.do(Move{Kind: "step", Backward: true})
		s.do(Move{Kind: "step"})
	}
}
