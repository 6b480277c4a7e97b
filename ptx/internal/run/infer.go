package run

import (
	"fmt"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/run/guess"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Inferred is a launch made up from a kernel's code.
type Inferred struct {
	Kernel  string   `json:"kernel"`
	Summary string   `json:"summary"` // its size, in a line
	File    string   `json:"file"`    // a launch file
	Notes   []string `json:"notes"`   // what was assumed, and what went wrong in a trial run
}

// Infer makes up a launch for a kernel.
func Infer(d *reading.Document, ref reading.Ref) (*Inferred, error) {
	return InferInSlices(d, ref, nil)
}

// InferInSlices is Infer for a caller that has other things to do. Proceed is as for guess.Launch.
func InferInSlices(d *reading.Document, ref reading.Ref, proceed func() bool) (*Inferred, error) {
	m, kernel, err := d.Find(ref)
	if err != nil {
		return nil, err
	} else if !kernel.Entry {
		return nil, fmt.Errorf("%s is a device function (.func); only a kernel (.entry) can be launched", syntax.Shorten(kernel.Name))
	} else if err := blockingError(d, m, []*launch.Step{{Kernel: kernel.Name}}); err != nil {
		return nil, err
	}
	result := guess.Launch(d.Decoded(m), kernel, proceed)
	notes := append([]string{}, result.Notes...)
	if fault := result.Avoided; fault != nil {
		notes = append(notes, fmt.Sprintf("The first guess stopped at line %d: %s. This launch avoids that, and may hide a bug.", faultLine(d, fault), fault.Message))
	}
	if fault := result.Fault; fault != nil && fault.Kind == sim.OverLimit {
		notes = append(notes, "No launch was found on which this kernel ends quickly. Its buffers may be too small.")
	} else if fault != nil {
		notes = append(notes, fmt.Sprintf("No launch was found that runs through. This one stops at line %d: %s.", faultLine(d, fault), fault.Message))
	} else if !result.Works {
		notes = append(notes, "On this launch the kernel writes nothing to global memory.")
	}
	return &Inferred{Kernel: kernel.Name, Summary: result.Launch.Summary(), File: string(result.Launch.Format()), Notes: notes}, nil
}
