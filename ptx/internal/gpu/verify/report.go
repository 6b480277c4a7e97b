package verify

import (
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
)

// Cause says why an element differs.
type Cause string

// The causes. All but Unexplained are things that PTX leaves open.
const (
	Unexplained   Cause = "mismatch"
	Approximate   Cause = "approximate"
	Fusion        Cause = "fused"
	FloatSum      Cause = "atomic-sum"
	AtomicOrder   Cause = "atomic-order"
	Race          Cause = finding.Race
	Uninitialized Cause = finding.Uninitialized
	Barrier       Cause = Cause(finding.Barrier)
	MachineState  Cause = "machine-state"
	Pointer       Cause = "address"
	Opaque        Cause = "opaque"
	NaNPayload    Cause = "nan"
)

var explanations = map[Cause]string{
	Unexplained:   "Nothing that PTX leaves open accounts for this.",
	Approximate:   "These depend on a matrix product or a texture, whose rounding differs between GPUs, and the difference is small.",
	Fusion:        "These depend on an add that ptxas fuses with a multiply only if it rearranges the code between them, which the simulator does not predict.",
	FloatSum:      "These are floating-point sums made by atomics, whose rounding depends on the order in which threads arrive.",
	AtomicOrder:   "These depend on the order in which threads reach an atomic: they change with the simulator's schedule too.",
	Race:          "These depend on accesses that nothing puts in order, so any run may give other values.",
	Uninitialized: "These depend on a value that was read before anything wrote it.",
	Barrier:       "These depend on a barrier or a warp-wide instruction whose threads do not agree on who takes part.",
	MachineState:  "These depend on a clock, or on where and with which other lanes the GPU happened to run a thread.",
	Pointer:       "These are addresses, and each engine places its buffers elsewhere.",
	Opaque:        "These are the bytes of a tensor map or a handle, which each engine encodes in its own way.",
	NaNPayload:    "Both are NaN, and PTX leaves a NaN's other bits open.",
}

// What the experiments add to an explanation.
const (
	fusionConfirmed  = " With --fmad=false the two agree."
	optimiserToBlame = " Compiled without optimisation the GPU gives the simulator's values, so suspect undefined behaviour in the kernel or a fault in ptxas."
)

// Writer is the store that last wrote an element in the simulator.
type Writer struct {
	Kernel      string    `json:"kernel"`
	Line        int       `json:"line"`
	Instruction string    `json:"instruction"`
	Block       [3]uint32 `json:"block"`
	Thread      [3]uint32 `json:"thread"`
}

// Element is one place where the two results differ.
type Element struct {
	Index         int     `json:"index"`
	Simulator     string  `json:"simulator"`
	GPU           string  `json:"gpu"`
	SimulatorBits string  `json:"simulatorBits"`
	GPUBits       string  `json:"gpuBits"`
	ULP           *uint64 `json:"ulp,string"` // nil if either is NaN
	Cause         Cause   `json:"cause"`
	Writer        *Writer `json:"writer"` // nil if the simulator never wrote the element
}

// Reason sums up the elements of a buffer that differ for one cause.
type Reason struct {
	Cause       Cause  `json:"cause"`
	Count       int    `json:"count"`
	Explanation string `json:"explanation"`
	Line        int    `json:"line,omitempty"` // where the cause arises
	Instruction string `json:"instruction,omitempty"`
}

// Difference is a buffer whose two results differ.
type Difference struct {
	Buffer    string    `json:"buffer"`
	Type      string    `json:"type"`
	Count     int64     `json:"count"`
	Differing int       `json:"differing"`
	MaxULP    uint64    `json:"maxUlp,string"`
	Reasons   []Reason  `json:"reasons"`
	First     []Element `json:"first"` // true mismatches before the others

	// Tolerance is the least that covers the differences, if PTX leaves them all open.
	Tolerance *launch.Tolerance `json:"tolerance,omitempty"`
}

// Printed lists lines of printf output that only one engine gave.
type Printed struct {
	OnlySimulator []string `json:"onlySimulator"`
	OnlyGPU       []string `json:"onlyGpu"`
	Cause         Cause    `json:"cause"`
}

// Comparison is how the simulator's results differ from a GPU's.
type Comparison struct {
	Differences []Difference `json:"differences"`
	Printed     *Printed     `json:"printed,omitempty"`
}
