package ptx

import (
	"context"
	"io/fs"

	"github.com/warpglass/warpglass/ptx/internal/convert"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/run"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// RunOptions say what to run and how. The zero value runs the first kernel on an inferred launch.
type RunOptions struct {
	Launch []byte            // the text of a launch file
	Kernel Ref               // to infer a launch for, if there is no file
	Files  fs.FS             // where the launch's "file" fields are looked up; without it they are refused
	Inputs map[string][]byte // replace the contents of buffers with raw little-endian bytes or a .npy file
	Seed   uint64            // picks another legal order of blocks and warps
	Limits Limits
	// Check looks for races, uninitialised values and misused barriers: in every kernel, unless a
	// launch or a name picks one. Profile counts line by line.
	Check, Profile bool
	// NaN makes a finding, of the kind "non-finite", of the first NaN or infinity that comes of finite
	// numbers. It covers the same kernels as Check.
	NaN bool
}

// Limits bound a run. A zero field stands for its default.
type Limits struct {
	Instructions, Memory, Heap int64 // warp-instructions, and bytes
	CallDepth                  int
	Output                     int64 // bytes
}

// RunResult is what a run did.
type RunResult struct {
	Passed             bool              `json:"passed"` // no finding, nothing unchecked, no error, and every buffer as expected
	Finished           bool              `json:"finished"`
	Buffers            map[string]Buffer `json:"buffers"`
	Stdout             string            `json:"stdout"`
	Findings           []Finding         `json:"findings"`
	Doubts             []Finding         `json:"doubts"`    // shown on an inferred launch, but not on another fair one; they fail nothing
	Unchecked          []string          `json:"unchecked"` // where a checker met one of its limits
	Diagnostics        []Diagnostic      `json:"diagnostics"`
	Counters           map[string]int64  `json:"counters"`
	ThreadInstructions int64             `json:"threadInstructions"`
	WarpInstructions   int64             `json:"warpInstructions"`
	Profile            *Profile          `json:"profile"`
}

// Buffer is a buffer after a run.
type Buffer struct {
	Type    string   `json:"type"`
	Count   int64    `json:"count"`
	Data    []byte   `json:"base64"`  // little-endian
	First   []string `json:"first"`   // its first few elements, as text
	Changed int      `json:"changed"` // how many elements differ from before the run
}

// Finding is a mistake that a kernel made while it ran.
type Finding struct {
	Kind    string    `json:"kind"` // "out-of-bounds", "misaligned", "uninitialized", "race", "barrier", "deadlock" or "trap"
	Message string    `json:"message"`
	Line    int       `json:"line"`
	Block   [3]uint32 `json:"block"`
	Thread  [3]uint32 `json:"thread"`
	Count   int64     `json:"count"`
}

// Profile is what a run did in all, and on each line that ran.
type Profile struct {
	Total ProfileLine   `json:"total"`
	Lines []ProfileLine `json:"lines"`
}

// ProfileLine counts the warps that executed a line, their active lanes, and what that cost.
type ProfileLine struct {
	Line       int   `json:"line"`
	Executions int64 `json:"executions"`
	Lanes      int64 `json:"lanes"`
	Divergent  int64 `json:"divergent"`  // branches
	Sectors    int64 `json:"sectors"`    // of global memory
	Wavefronts int64 `json:"wavefronts"` // of shared memory
}

// Run simulates a launch. The same text, launch and seed always give the same result.
//
// An error means that the run could not start, or that ctx ended it. A kernel that faults or gives
// other values than expected is no error: its result has not Passed, and says why.
func (d *Document) Run(ctx context.Context, o RunOptions) (*RunResult, error) {
	result, err := run.Simulate(ctx, d.engine, run.Options{
		Launch: o.Launch, Kernel: reading.Ref(o.Kernel), Files: o.Files, Inputs: o.Inputs, Seed: o.Seed, Limits: sim.Limits(o.Limits), Check: o.Check, NaN: o.NaN, Profile: o.Profile,
	})
	if err != nil {
		return nil, err
	}
	buffers := map[string]Buffer{} // by hand, since they may be gigabytes
	for name, b := range result.Buffers {
		buffers[name] = Buffer{b.Type, b.Count, b.Data, b.First, b.Changed}
	}
	result.Buffers, result.Kernels = nil, nil
	public := convert.To[*RunResult](result)
	public.Buffers, public.Stdout = buffers, result.Stdout // JSON would replace bytes that are not UTF-8
	return public, nil
}
