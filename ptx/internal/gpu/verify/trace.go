package verify

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// store is the last write to an element.
type store struct {
	instruction   *ir.Instruction // nil if the simulator never wrote the element
	step          int
	block, thread [3]uint32
}

// touch says that an instruction read or wrote an allocation, which is known by its declaration,
// its buffer or, for the heap, nil.
type touch struct {
	instruction *ir.Instruction
	memory      any
	kind        sim.AccessKind
}

// trace is what a second run of the simulator shows about the elements that differ.
type trace struct {
	stores   map[*launch.Buffer]map[int]*store // has an entry for each element to watch
	executed map[*syntax.Instruction]*ir.Instruction
	touches  map[touch]bool
}

func newTrace() *trace {
	return &trace{map[*launch.Buffer]map[int]*store{}, map[*syntax.Instruction]*ir.Instruction{}, map[touch]bool{}}
}

func (t *trace) observer() *sim.Observer {
	return &sim.Observer{
		Before: func(x *sim.Exec, mask uint32) {
			if int(x.PC) < len(x.Frame.Function.Code) {
				t.executed[x.Instruction()] = x.Decoded()
			}
		},
		Access: t.access,
	}
}

func (t *trace) access(x *sim.Exec, a *sim.Access) {
	var memory any
	if a.Allocation.Buffer != nil {
		memory = a.Allocation.Buffer
	} else if a.Allocation.Variable != nil && a.Allocation.Space != syntax.Shared {
		memory = a.Allocation.Variable
	} else if a.Allocation.Space == syntax.Shared {
		memory = syntax.Shared // dynamic arrays overlap, so all of it counts as one
	}
	t.touches[touch{x.Decoded(), memory, a.Kind}] = true

	watched := t.stores[a.Allocation.Buffer]
	for lanes := a.Written; lanes != 0 && watched != nil; lanes &= lanes - 1 {
		lane, size := sim.FirstLane(lanes), a.Allocation.Buffer.Type.Size()
		for index := int(a.Offsets[lane]) / size; index*size < int(a.Offsets[lane])+a.Size; index++ {
			if last := watched[index]; last != nil {
				*last = store{x.Decoded(), x.Launch.Index, x.Block.ID, x.Device.ThreadID(x.Warp, lane)}
			}
		}
	}
}
