// Package gpu holds the simulator against a real NVIDIA GPU.
//
// The CUDA driver is loaded at run time, without cgo, on Linux and Windows. Each run happens in a
// child process, a fresh copy of the calling program that this package takes over while it is being
// initialised, so a kernel that faults or never ends cannot harm the caller.
package gpu

import (
	"context"
	"io/fs"
	"time"

	"github.com/warpglass/warpglass/ptx/internal/convert"
	"github.com/warpglass/warpglass/ptx/internal/gpu"
)

// Options say where and how to run. The zero value is ready to use.
type Options struct {
	Device  int           // counted from 0, as the driver does
	Kernel  string        // to infer a launch for, if no launch file is given; empty means the first
	Module  int           // counted from 1; zero means the first that has the kernel
	Timeout time.Duration // of each run on the GPU; 30 s if zero
	Files   fs.FS         // where the launch's "file" fields are looked up
}

// Verification is how the simulator and a GPU compare on one launch.
type Verification struct {
	Match       bool         `json:"match"`
	Verdict     string       `json:"verdict"` // "match", "open", "mismatch" or "incomplete"
	Summary     string       `json:"summary"`
	Device      string       `json:"device"`
	Differences []Difference `json:"differences"`
	Diagnostics []Diagnostic `json:"diagnostics"`
}

// Difference is a buffer whose two results differ.
type Difference struct {
	Buffer    string `json:"buffer"`
	Differing int    `json:"differing"` // elements
}

// Diagnostic is a message about the PTX or the launch.
type Diagnostic struct {
	Severity string `json:"severity"`
	Line     int    `json:"line"` // zero if it concerns no line
	Message  string `json:"message"`
}

// Verify carries out a launch file, or an inferred launch if that is nil, on a GPU and in the simulator, and
// compares what they give. An error means that no GPU could be used, or that ctx ended.
func Verify(ctx context.Context, text, launchFile []byte, o Options) (*Verification, error) {
	v, err := gpu.Verify(ctx, text, launchFile, gpu.Options{Device: o.Device, Kernel: o.Kernel, Module: o.Module, Timeout: o.Timeout, Files: o.Files})
	return convert.To[*Verification](v), err
}
