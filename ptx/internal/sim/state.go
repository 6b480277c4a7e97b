package sim

import (
	"math/bits"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/sim/vector"
)

// WarpSize is the number of lanes in a warp.
const WarpSize = 32

// AllLanes is the mask of a whole warp.
const AllLanes = 1<<WarpSize - 1

// Row is one value for each lane of a warp.
type Row = [WarpSize]uint64

// FirstLane returns the lowest lane of a mask that is not empty.
func FirstLane(mask uint32) int { return bits.TrailingZeros32(mask) & (WarpSize - 1) }

// Cluster is a group of blocks that start and retire together. Without a cluster launch it has one.
type Cluster struct {
	Index  int64
	ID     [3]uint32
	Blocks []*Block // by rank

	warps   []*Warp
	running int   // warps with a live lane
	turn    int   // index into warps
	bytes   int64 // charged against the memory limit
	listens bool  // it has polled global memory, so it may be waiting for another
	saved   *savedCluster

	atBarrier bool // a lane has arrived at the cluster barrier in this phase
}

// Block is a thread block that has started. Its fields, and those it leads to, are for reading.
type Block struct {
	Attachments
	Cluster  *Cluster
	Index    int64 // x varies fastest
	ID       [3]uint32
	Rank     int
	Warps    []*Warp
	Shared   []byte // indexed by shared address
	Barriers [16]Barrier

	liveWarps     uint32
	begunBarriers uint32 // those at which a warp has arrived
}

// Barrier is the state of one of a block's named barriers.
type Barrier struct {
	Arrived  uint32 // a bit for each warp
	Expected int    // threads; zero for the whole block

	arrivals, votes, voters int
}

// Concerned returns the warps that a completing barrier has waited for: those that have arrived, if it
// has a count, and otherwise all, since the rest have exited.
func (b *Barrier) Concerned() uint32 {
	if b.Expected > 0 {
		return b.Arrived
	}
	return 1<<32 - 1
}

// Warp is 32 consecutive threads of a block.
type Warp struct {
	Attachments
	Block  *Block
	Index  int
	Live   uint32   // the lanes that exist and have not exited
	Splits []*Split // they partition Live

	threads       *vector.Threads
	local         []byte // each lane's stack, localStride bytes apart
	localStride   int
	atCluster     uint32 // the lanes that have arrived at the cluster barrier in this phase
	spin          spinState
	exchange      Row    // the result of a collective whose lanes stand at different instructions
	exchangeHolds uint32 // and its predicate
}

// Wait tells why a split cannot run.
type Wait uint8

// The reasons.
const (
	NotWaiting    Wait = iota
	AtRejoin           // for the lanes that took another path
	AtBarrier          // it has executed the barrier instruction at PC
	AtCollective       // for the other lanes that the instruction at PC needs
	AtConditional      // until the instruction at PC is ready
)

// Split is a set of a warp's lanes that stand at one instruction.
type Split struct {
	Mask    uint32
	Frame   *Frame
	PC      int32 // index into the function's Code
	Wait    Wait
	Barrier int    // when AtBarrier
	Joins   []Join // where it will wait for other lanes, the nearest last

	cleared   bool // the instruction at PC has passed its gate
	exchanged bool // and its result is in the warp's exchange row
	announced bool // the warp's arrival at Barrier has been counted
}

// Join is a place where lanes that parted meet again.
type Join struct {
	Frame *Frame
	PC    int32
}

// Frame is one call of a function by some of a warp's lanes.
type Frame struct {
	Attachments
	Function *Function
	Caller   *Frame // nil for the kernel
	CallPC   int32  // the call instruction, in the caller
	Depth    int
	Lanes    uint32   // those that have not returned
	Base     uint64   // local address of its variables
	Kept     []uint64 // what the Runtime that called this entry keeps with it

	top       uint64 // the end of its variables, and of what alloca has added
	instance  *instance
	registers []uint32
	params    []uint64 // the local address of each result and then each parameter
}

// Register returns what a lane holds in a register. A predicate or the carry flag is 0 or 1. Part is the
// element of a vector register or the half of a .b128 one, and otherwise zero.
func (f *Frame) Register(reg int32, part, lane int) uint64 {
	v := f.Function.registers[reg].part(part)
	if s := f.series(reg); s != nil && !s.InRow() {
		return s.Lane(lane) & widthMask(32<<bit(v.wide()))
	}
	words := f.registers[v.offset/4:][:v.bytes()/4]
	switch {
	case v.isMask:
		return uint64(words[0] >> lane & 1)
	case v.wide():
		return uint64(words[2*lane]) | uint64(words[2*lane+1])<<32
	}
	return uint64(words[lane])
}

func (f *Frame) bytes() int { return f.Function.frameBytes + 8*len(f.Kept) }

// Instruction returns the instruction at which the split stands, or nil at the function's end.
func (s *Split) Instruction() *syntax.Instruction { return s.Frame.Function.instruction(s.PC) }

// Decoded returns that instruction decoded, or nil.
func (s *Split) Decoded() *ir.Instruction {
	if code := s.Frame.Function.Decoded.Code; int(s.PC) < len(code) {
		return &code[s.PC]
	}
	return nil
}

// WaitsFor says in words what keeps the split from running, or returns "".
func (s *Split) WaitsFor() string {
	switch s.Wait {
	case AtRejoin:
		return "the lanes that took another path"
	case AtBarrier:
		return barrierName(s.Barrier)
	case AtCollective:
		return "the other lanes that " + s.Instruction().Text + " needs"
	case AtConditional:
		return s.lowered().waitsFor
	}
	return ""
}

func (s *Split) lowered() *lowered { return &s.Frame.Function.code[s.PC] }

// SplitOf returns the split that holds a lane, or nil if the lane is not live.
func (w *Warp) SplitOf(lane int) *Split {
	for _, s := range w.Splits {
		if s.Mask>>lane&1 != 0 {
			return s
		}
	}
	return nil
}

// Local returns a lane's local memory, indexed by local address.
func (w *Warp) Local(lane int) []byte {
	return w.local[lane*w.localStride : (lane+1)*w.localStride]
}

// State is something that an instruction family or an observer keeps with a block, warp or frame.
type State interface {
	// Clone returns a copy that later changes leave alone, and the bytes that it holds.
	Clone() (State, int)
}

// Key names one kind of State.
type Key int

var keyCount Key

// NewKey returns a key of its own. Call it only to initialise a package variable.
func NewKey() Key {
	keyCount++
	return keyCount - 1
}

// Attachments holds the States of a block, warp or frame. They begin absent, end with
// their holder, and are saved and restored with it.
type Attachments struct{ states []State }

// Attached returns the state kept under a key, or nil.
func (a *Attachments) Attached(key Key) State {
	if int(key) < len(a.states) {
		return a.states[key]
	}
	return nil
}

// Attach keeps a state under a key.
func (a *Attachments) Attach(key Key, state State) {
	for int(key) >= len(a.states) {
		a.states = append(a.states, nil)
	}
	a.states[key] = state
}

func (a *Attachments) emptied() Attachments { return Attachments{a.states[:0]} }
