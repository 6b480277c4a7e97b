// Package vector runs stretches of a warp's instructions on the processor's vector unit.
//
// An instruction becomes one or more Ops. Each names a kernel, which is a piece of assembly that works on whole
// rows of 32 lanes and then jumps to the next Op's. So a stretch, with its guards and its simpler branches, runs
// without a call. It ends before any instruction that the kernels cannot do, or cannot do with the values at hand,
// and the simulator then executes that one by its definition.
//
// Counters, indices and addresses are mostly the same in all lanes or evenly spaced, and are then kept as a Series.
//
// The kernels need AVX2 and FMA. Where Available is false, nothing here may be used.
package vector

import "math/bits"

//go:generate go run -C generate . -out ../kernels_amd64.s -list ../kernels.go

// Row is where an operand lies: at a byte offset in the frame, or with Static added, in the static memory.
// Its 32 lanes have 32 or 64 bits, zero-extended. A predicate is one word with a bit for each lane.
type Row int32

// Static marks the rows that all frames of a function share.
const Static Row = -1 << 31

// Op is one step of an instruction. The generator repeats this layout, and those of Machine and Window.
type Op struct {
	address    uintptr // of its kernel
	pc         int32   // the instruction
	k          uint32
	d, a, b, c Row
}

// Source is a place outside the rows from which an instruction can read.
type Source uint8

// The sources.
const (
	ThreadIDs      Source = iota // of a Threads
	BlockID                      // a word for each axis
	FrameBase                    // its local address
	FrameArguments               // their local addresses
	sourceCount
)

// Region tells from where a Window's Data counts.
type Region uint8

// The regions.
const (
	Anywhere Region = iota // Data is an address of the host
	Shared
	Local
	regionCount
)

// Watch is a set of events that observers want, and that therefore end a stretch.
type Watch uint32

// The events.
const (
	Branches Watch = 1 << iota
	Collectives
	Parameters
)

// Machine is the state of the warp that runs. Its addresses are plain numbers, which cost the collector
// nothing: the caller keeps alive what they lead to.
//
//nolint:unused // the kernels use it
type Machine struct {
	Frame, Static uintptr
	Sources       [sourceCount]uintptr
	Regions       [regionCount]uintptr
	Strides       [regionCount]uint32 // between the lanes' own parts of a region
	Active        uint32
	Watched       Watch

	mask    uint32
	pc      int32
	horizon int32 // the instruction at which the steps run out, if no branch is taken
	Stop    int32 // where the active lanes wait for others, or -1
	mode    mode  // that the processor is in

	Stores  uintptr // of an int64 that counts those that other threads can see
	Offsets uintptr // of a 64-bit row for those of an access that is held. Idle lanes repeat the first busy one's.
	// Held is set if the stretch has ended in an access that waits for Release. Its addresses have been checked.
	Held *Op

	data    uintptr // where the first lane's access lies
	pattern uintptr // of the present access
	own     pattern // of one that has no window

	// Parted are the lanes that a branch has sent to PartedPC, and that meet the active ones at Stop.
	Parted   uint32
	PartedPC int32
	promised int32 // for each change of the active lanes, the lanes that it adds times the steps that are left
	partedOp uintptr
	MayPart  bool // the lanes are all that the warp has, and those that take a branch may wait for the others

	Claiming bool // the access that is held has been counted, and waits for Resume instead
}

// pattern is where each lane's access lies, counting from the first busy lane's.
//
//nolint:unused // the kernels use it
type pattern struct {
	step   int32 // between the lanes of each half of the warp, or -1
	places [32]int32
}

// Window is the memory that one load or store may reach without asking, and what the kernels have measured of its
// last access. It lies in the static memory. The zero Window is closed.
//
//nolint:unused // the kernels use it
type Window struct {
	Bias   uint64  // added to a lane's base, it gives the offset from the window's start, which is aligned
	Data   uintptr // of that start, within the region
	Totals uintptr // of two int64, or zero
	Limit  uint32  // the first offset at which an access does not fit
	Region Region
	Stores bool // it counts among Machine.Stores
	Held   bool // each access ends the stretch, so that the caller can take note of it

	// An access adds Adds to Totals if its first offset and PhaseBits give Phase, and is held otherwise.
	// A new pattern sets Phase to NoPhase.
	Phase, PhaseBits uint8
	Claims           bool // after that, it stops for Resume
	Adds             [2]uint32

	Mask      uint32 // the lanes that have been measured; zero for none
	Low, High int32  // the extremes of their distances from the first
	stride    uint32

	pattern pattern
	Spread  uint32 // the OR of those distances
	spaced  uint32 // all ones if they are those of a Series with these steps
	steps   [2]uint64
	Snug    uint32  // a new pattern whose High - Low is less leaves Phase as it is; any other clears this
	last    uintptr // where the first lane's access lay
	_       [24]byte
	bases   lanes // the distances again, at the width of the base and without the region's stride
}

// NoPhase is what no offset gives.
const NoPhase = 0xff

// Run executes from an instruction's first Op on, until it has taken so many steps, comes to the instruction stop,
// or meets one that it cannot do. It returns where it stands.
func (m *Machine) Run(from *Op, steps, stop int32) int32 {
	m.mask, m.horizon, m.Stop, m.Held, m.Parted, m.promised = m.Active, from.pc+steps, stop, nil, 0, 0
	enter(m, from)
	return m.pc
}

// HeldLanes returns the lanes of the access that is held.
func (m *Machine) HeldLanes() uint32 { return m.mask }

// Resume goes on with the Run that has stopped for a claim.
func (m *Machine) Resume() int32 {
	from := m.Held
	m.Held, m.Claiming = nil, false
	enter(m, from)
	return m.pc
}

// Left returns the steps that the last Run has not taken.
func (m *Machine) Left() int32 { return m.horizon - m.pc }

// ThreadInstructions returns those of the last Run, given the steps and the number of lanes with which it began.
func (m *Machine) ThreadInstructions(steps int32, lanes int) int32 {
	return steps*int32(lanes) + m.promised - m.Left()*int32(bits.OnesCount32(m.Active))
}

// Release completes the access that is held.
func (m *Machine) Release() {
	from := m.Held
	m.horizon, m.Stop, m.Held = from.pc+1, -1, nil
	enter(m, from)
}
