package run

import (
	"context"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/reading"
)

// Simulate prepares a launch and runs it. A check that names no kernel covers them all: the result
// then has the first one's buffers and counts, and the verdict, findings and errors of every one.
func Simulate(ctx context.Context, d *reading.Document, options Options) (*Result, error) {
	kernels := kernelsOf(d, options.Kernel.Module)
	if !options.Check && !options.NaN || options.Launch != nil || options.Kernel.Name != "" || len(kernels) < 2 {
		return simulateOne(ctx, d, options)
	}
	var all *Result
	messages := d.Messages()
	for _, options.Kernel = range kernels {
		r, err := simulateOne(ctx, d, options)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			r = Refused(nil, err)
		} else {
			r.Diagnostics = r.Diagnostics[len(messages):]
		}
		if all == nil {
			all = new(*r)
			all.Diagnostics, all.Findings, all.Doubts, all.Unchecked = slices.Clip(messages), r.Findings[:0:0], nil, nil
			options.Inputs = nil // they name the first kernel's buffers
		}
		all.Kernels = append(all.Kernels, KernelResult{options.Kernel, r})
		all.Passed, all.Finished, all.OverLimit = all.Passed && r.Passed, all.Finished && r.Finished, all.OverLimit || r.OverLimit
		all.Findings, all.Unchecked = append(all.Findings, r.Findings...), append(all.Unchecked, r.Unchecked...)
		all.Diagnostics, all.Doubts = append(all.Diagnostics, r.Diagnostics...), append(all.Doubts, r.Doubts...)
	}
	return all, nil
}

// KernelResult is one kernel's part of a check of several. Its diagnostics leave out those of the text.
type KernelResult struct {
	reading.Ref
	*Result
}

func simulateOne(ctx context.Context, d *reading.Document, options Options) (*Result, error) {
	job, err := Prepare(d, options)
	if err != nil {
		return nil, err
	}
	return job.Run(ctx)
}

// kernelsOf lists the kernels of the module with that number, or of all for zero.
func kernelsOf(d *reading.Document, module int) (kernels []reading.Ref) {
	for i, m := range d.Modules {
		for _, f := range m.Functions {
			if f.Entry && f.HasBody && (module == 0 || module == i+1) {
				kernels = append(kernels, reading.Ref{Module: i + 1, Name: f.Name})
			}
		}
	}
	return kernels
}
