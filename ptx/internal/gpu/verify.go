package gpu

import (
	"context"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/gpu/runner"
	"github.com/warpglass/warpglass/ptx/internal/gpu/standalone"
	"github.com/warpglass/warpglass/ptx/internal/gpu/verify"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Verdict sums up a comparison.
type Verdict string

// The verdicts.
const (
	Match      Verdict = "match"      // every buffer agrees bit for bit, and so does the printed output
	Open       Verdict = "open"       // they differ only where PTX leaves the result open
	Mismatch   Verdict = "mismatch"   // they differ where it does not
	Incomplete Verdict = "incomplete" // one of the two did not finish; the diagnostics say why
)

// Verification is how the simulator and a GPU compare on one launch.
type Verification struct {
	Match       bool                `json:"match"`
	Verdict     Verdict             `json:"verdict"`
	Summary     string              `json:"summary"`
	Device      string              `json:"device"`
	Kernels     []Kernel            `json:"kernels"`
	Differences []verify.Difference `json:"differences"`
	Printed     *verify.Printed     `json:"printed,omitempty"`
	Stdout      string              `json:"stdout"` // from the GPU
	Diagnostics []Diagnostic        `json:"diagnostics"`
	Case        *Case               `json:"case,omitempty"`
}

var summaries = map[Verdict]string{
	Match:      "The simulator and the GPU agree bit for bit.",
	Open:       "The simulator and the GPU differ only where PTX leaves the result open.",
	Mismatch:   "The simulator and the GPU disagree.",
	Incomplete: "There is nothing to compare, because a run did not finish.",
}

func incomplete(diagnostics ...Diagnostic) *Verification {
	return &Verification{
		Verdict: Incomplete, Summary: summaries[Incomplete],
		Kernels: []Kernel{}, Differences: []verify.Difference{}, Diagnostics: append([]Diagnostic{}, diagnostics...),
	}
}

// Verify carries out a launch file on a GPU and in the simulator, and compares what they give.
// Errors are as for Run.
func Verify(ctx context.Context, text, launchFile []byte, options Options) (*Verification, error) {
	j, err := prepare(text, launchFile, options)
	if err != nil {
		return incomplete(failure(0, "%v", err)), nil
	}
	result, err := j.run(ctx)
	if err != nil {
		return nil, err
	}
	v := incomplete(result.Diagnostics...)
	v.Kernels, v.Stdout = result.Kernels, result.Stdout
	if result.Device != nil {
		v.Device = deviceName(result.Device)
	}
	if !result.OK {
		return v, nil
	}
	observed := verify.Observed{
		Stdout:      &result.Stdout,
		Unfused:     func() [][]byte { return j.experiment(ctx, standalone.Unfused(j.program.Module, ""), false) },
		Unoptimised: func() [][]byte { return j.experiment(ctx, standalone.Of(j.module, ""), true) },
	}
	for _, b := range j.launch.Buffers {
		observed.Buffers = append(observed.Buffers, result.Buffers[b.Name].Bytes)
	}
	if err := j.compare(ctx, v, observed); err != nil {
		return nil, err
	}
	if options.Record {
		v.Case = j.record(result, v.Differences)
	}
	return v, nil
}

// VerifyRecording is Verify against the expected.json of a recorded case, and so needs no GPU.
func VerifyRecording(ctx context.Context, text, launchFile, expected []byte, options Options) (*Verification, error) {
	j, err := prepare(text, launchFile, options)
	if err != nil {
		return incomplete(failure(0, "%v", err)), nil
	}
	device, observed, err := j.replay(expected)
	if err != nil {
		return incomplete(failure(0, "%v", err)), nil
	}
	v := incomplete()
	v.Device = device
	return v, j.compare(ctx, v, observed)
}

// experiment returns the buffers of another run on the GPU. One that fails shows nothing, and gives nil.
func (j *job) experiment(ctx context.Context, file standalone.File, unoptimised bool) [][]byte {
	reply, err := j.onDevice(ctx, file, unoptimised)
	if err != nil || reply.Stage != runner.Finished {
		return nil
	}
	return reply.Buffers
}

func (j *job) compare(ctx context.Context, v *Verification, observed verify.Observed) error {
	machine, err := verify.Simulate(ctx, j.program, j.launch, sim.Options{Limits: j.limits()})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		v.Diagnostics = append(v.Diagnostics, failure(0, "the simulator cannot run this: %v", err))
		return nil
	case machine.Fault() != nil:
		v.Diagnostics = append(v.Diagnostics, j.describeFault(machine.Fault()))
		v.Summary = "The GPU finished but the simulator did not."
		if slices.Contains([]sim.FaultKind{sim.OutOfBounds, sim.Misaligned, sim.BarrierMisuse}, machine.Fault().Kind) {
			v.Summary += " A GPU lets many such faults pass unseen."
		}
		return nil
	}
	comparison, err := verify.Compare(ctx, machine, j.launch, j.limits(), observed)
	if err != nil {
		return err
	}
	v.Differences, v.Printed, v.Verdict = comparison.Differences, comparison.Printed, Mismatch
	v.Match = len(v.Differences) == 0 && v.Printed == nil
	if v.Match {
		v.Verdict = Match
	} else if verify.Open(comparison) {
		v.Verdict = Open
	}
	v.Summary = summaries[v.Verdict]
	return nil
}
