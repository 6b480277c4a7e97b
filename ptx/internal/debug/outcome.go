package debug

import (
	"bytes"

	"github.com/warpglass/warpglass/ptx/internal/launch"
)

const shownOutput = 32 << 10 // bytes, the latest

// Outcome is what the run has done up to the moment.
type Outcome struct {
	Buffers []BufferOutcome `json:"buffers"`
	Output  string          `json:"output"`  // of printf
	Omitted int             `json:"omitted"` // bytes printed before those
}

// BufferOutcome sums up one of the launch's buffers.
type BufferOutcome struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Count   int64  `json:"count"`
	Changed int    `json:"changed"`
	// Expectation compares it with the launch file's "expect", once the run has finished.
	Expectation *launch.Comparison `json:"expectation,omitempty"`
}

// Outcome sums up the buffers and what has been printed.
func (d *Debugger) Outcome() *Outcome {
	output := d.Device().Output()
	o := &Outcome{Buffers: []BufferOutcome{}}
	if len(output) > shownOutput {
		o.Omitted = len(output) - shownOutput
		o.Omitted += bytes.IndexByte(output[o.Omitted:len(output)-1], '\n') + 1
	}
	o.Output = string(output[o.Omitted:])
	result := d.job.Result(d.machine)
	for _, b := range d.job.Launch.Buffers {
		r := result.Buffers[b.Name]
		o.Buffers = append(o.Buffers, BufferOutcome{b.Name, r.Type, r.Count, r.Changed, r.Expectation})
	}
	return o
}
