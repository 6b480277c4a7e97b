package ptx

import (
	"context"

	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/profile"
	"github.com/warpglass/warpglass/ptx/internal/run"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

type (
	// RunOptions say what to run: the text of a Launch file, or else the Kernel to infer one for; the
	// Files that it may read; Inputs that replace buffers' contents; the schedule's Seed; Limits; and
	// whether to Check for races and the like, and to Profile.
	RunOptions = run.Options
	// Limits bound a run's warp-Instructions, bytes of Memory, Heap and Output, and CallDepth.
	// A zero field stands for its default.
	Limits = sim.Limits
	// RunResult is what a run did: whether it Passed, its Buffers, Stdout and Findings.
	RunResult = run.Result
	// Buffer is a buffer after a run. Its Data is little-endian.
	Buffer = run.Buffer
	// Finding is a mistake that a kernel made while it ran.
	Finding = finding.Finding
	// Moment is one thread executing one instruction: where a Finding happened.
	Moment = finding.Moment
	// Profile is what a run did in Total, on each of its Lines and along the Edges of its graph.
	Profile = profile.Profile
	// ProfileCounts are the executions, lanes, branches and memory traffic of a line or a run.
	ProfileCounts = profile.Counts
	// ProfileLine is one line's part of a Profile.
	ProfileLine = profile.Line
	// ProfileEdge counts the warps that went from one block to another.
	ProfileEdge = profile.Edge
	// Comparison sums up how a buffer differs from what was expected.
	Comparison = launch.Comparison
	// Difference is one element that is not as expected.
	Difference = launch.Difference
)

// Run simulates a launch. The same text, launch and seed always give the same result.
//
// An error means that the run could not start, or that ctx ended it. A kernel that faults or gives
// other values than expected is no error: its result has not Passed, and says why.
func (d *Document) Run(ctx context.Context, options RunOptions) (*RunResult, error) {
	return run.Simulate(ctx, d.engine, options)
}
