package sim

import (
	"fmt"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// FaultKind tells what stopped a run.
type FaultKind string

// The kinds of fault.
const (
	OutOfBounds   FaultKind = "out-of-bounds"
	Misaligned    FaultKind = "misaligned"
	Illegal       FaultKind = "illegal" // a GPU stops with an illegal instruction
	Trap          FaultKind = "trap"
	BarrierMisuse FaultKind = "barrier"
	Deadlock      FaultKind = "deadlock"
	Unsupported   FaultKind = "unsupported"
	OverLimit     FaultKind = "limit"
)

// Fault is why a run stopped early. The device stays as it was at that moment.
type Fault struct {
	Kind          FaultKind
	Message       string // says what happened; the other fields say where
	Function      *syntax.Function
	Span          syntax.Span         // of the instruction, or else of the function's name
	Instruction   *syntax.Instruction // nil if no instruction is to blame
	Block, Thread [3]uint32
	BlockIndex    int64
	Warp, Lane    int
	Access        *BadAccess // for a fault in memory
}

// BadAccess is an access that was out of bounds or misaligned.
type BadAccess struct {
	Kind    AccessKind
	Space   syntax.Space // the one that a generic address points into
	Address uint64       // in that space
	Size    int
	Nearest *Allocation // nil if the address is far from any
	Offset  int64       // from the start of Nearest
}

// Failf stops the run, blaming a lane of the running instruction. It does not return.
func (x *Exec) Failf(kind FaultKind, lane int, format string, args ...any) {
	panic(x.fault(kind, lane, fmt.Sprintf(format, args...)))
}

func (x *Exec) fault(kind FaultKind, lane int, message string) *Fault {
	fn := x.Frame.Function
	f := &Fault{
		Kind: kind, Message: message, Function: fn.Function, Span: fn.NameSpan, Instruction: fn.instruction(x.PC),
		Block: x.Block.ID, Thread: x.Device.ThreadID(x.Warp, lane),
		BlockIndex: x.Block.Index, Warp: x.Warp.Index, Lane: lane,
	}
	if f.Instruction != nil {
		f.Span = f.Instruction.Span
	}
	return f
}

// failKernel stops the run for a reason that belongs to no instruction.
func (wk *worker) failKernel(kind FaultKind, format string, args ...any) {
	fn := wk.launch.Entry
	panic(&Fault{Kind: kind, Message: fmt.Sprintf(format, args...), Function: fn, Span: fn.NameSpan})
}

// catchFault turns the panic of Failf into the device's state. Unwinding keeps error checks out of
// the interpreter's loop.
func (d *Device) catchFault() {
	switch problem := recover().(type) {
	case nil:
	case *Fault:
		d.status, d.fault = Faulted, problem
	default:
		panic(problem)
	}
}
