package gpu

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/warpglass/warpglass/ptx/internal/buildlog"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/gpu/runner"
	"github.com/warpglass/warpglass/ptx/internal/gpu/verify"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sim"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
)

// Result is what a GPU did with a launch.
type Result struct {
	OK          bool              `json:"ok"`     // every step ran to its end
	Device      *Device           `json:"device"` // nil if the run did not get that far
	Kernels     []Kernel          `json:"kernels"`
	Buffers     map[string]Buffer `json:"buffers"`
	Stdout      string            `json:"stdout"`
	Diagnostics []Diagnostic      `json:"diagnostics"`
	Log         string            `json:"log"` // of the driver's compiler, with the lines of the text as given
	Case        *Case             `json:"case,omitempty"`
}

// Kernel is what the driver's compiler gave one step's kernel, and how long the step took.
type Kernel struct {
	Name         string  `json:"name"`
	Milliseconds float64 `json:"milliseconds"`
	Registers    int     `json:"registers"`
	LocalBytes   int     `json:"localBytes"`  // for each thread: stack frame and spills
	SpillStores  *int    `json:"spillStores"` // bytes; nil if the compiler did not say
	SpillLoads   *int    `json:"spillLoads"`
	Shared       int     `json:"shared"` // bytes for each block, static and dynamic
	BlocksPerSM  int     `json:"blocksPerSM"`
	WarpsPerSM   int     `json:"warpsPerSM"`
	Occupancy    float64 `json:"occupancy"` // from 0 to 1
}

// Buffer is a buffer after the last step.
type Buffer struct {
	Type    string   `json:"type"`
	Count   int64    `json:"count"`
	Changed bool     `json:"changed"`
	First   []string `json:"first"` // a few elements, as text
	Bytes   []byte   `json:"base64"`
}

// Run carries out a launch file on a GPU, or an inferred launch if the file is nil. Mistakes in the PTX or
// the launch, faults, the time limit and buffers that differ from their "expect" are diagnostics of the
// result; an error means that no GPU could be used, or that ctx ended.
func Run(ctx context.Context, text, launchFile []byte, options Options) (*Result, error) {
	j, err := prepare(text, launchFile, options)
	if err != nil {
		return newResult(failure(0, "%v", err)), nil
	}
	result, err := j.run(ctx)
	if err == nil && result.OK && options.Record {
		result.Case = j.record(result, nil)
	}
	return result, err
}

func newResult(diagnostics ...Diagnostic) *Result {
	return &Result{Kernels: []Kernel{}, Buffers: map[string]Buffer{}, Diagnostics: append([]Diagnostic{}, diagnostics...)}
}

func (j *job) run(ctx context.Context) (*Result, error) {
	file := j.file()
	reply, err := j.firstRun(ctx, file)
	result := newResult()
	result.Stdout = reply.Stdout
	for _, note := range j.notes {
		result.Diagnostics = append(result.Diagnostics, Diagnostic{Severity: "note", Message: note})
	}
	if errors.Is(err, errTimeLimit) {
		result.Diagnostics = append(result.Diagnostics, failure(0, "%v; the kernel may be in an endless loop", err))
		return result, nil
	} else if err != nil {
		return nil, err
	}
	result.OK, result.Device, result.Log = reply.Stage == runner.Finished, &reply.Device, file.Renumber(reply.Log)
	log := buildlog.Read(result.Log, 0)
	result.Diagnostics = append(result.Diagnostics, messagesOf(log)...)
	for i, step := range reply.Steps {
		result.Kernels = append(result.Kernels, describeKernel(j.launch.Steps[i], step, reply.Device, log))
	}
	for i, content := range reply.Buffers {
		result.Buffers[j.launch.Buffers[i].Name] = describeBuffer(j.launch.Buffers[i], content)
		result.Diagnostics = append(result.Diagnostics, checkExpectation(j.launch.Buffers[i], content)...)
	}
	if !result.OK && (reply.Stage != runner.Compiling || !buildlog.Failed(log)) {
		result.Diagnostics = append(result.Diagnostics, j.explainFailure(ctx, reply)...)
	}
	if hint := j.hint(reply); hint != "" {
		result.Diagnostics = append(result.Diagnostics, Diagnostic{Severity: "note", Message: hint})
	}
	return result, nil
}

func checkExpectation(b *launch.Buffer, content []byte) []Diagnostic {
	if b.Expect == nil {
		return nil
	}
	c := launch.Compare(b.Type, content, b.Expect.Bytes(), b.Expect.Tolerance, 1)
	if c.Differing == 0 {
		return nil
	}
	return []Diagnostic{failure(0, "%d of the %d elements of %s are not as the launch expects; %[3]s[%d] is %s, not %s",
		c.Differing, b.Count, b.Name, c.First[0].Index, c.First[0].Got, c.First[0].Want)}
}

func messagesOf(log *buildlog.Log) []Diagnostic {
	diagnostics := []Diagnostic{}
	for _, m := range log.Messages {
		if m.Severity == diagnostic.Fatal {
			m.Severity = diagnostic.Error
		}
		if !strings.Contains(m.Message, "aborted due to errors") || len(diagnostics) == 0 {
			diagnostics = append(diagnostics, Diagnostic{string(m.Severity), m.SourceLine, m.Message})
		}
	}
	return diagnostics
}

func describeKernel(step *launch.Step, figures runner.Step, device Device, log *buildlog.Log) Kernel {
	k := Kernel{
		Name: step.Kernel, Milliseconds: figures.Milliseconds, Registers: figures.Registers, LocalBytes: figures.LocalBytes,
		Shared: figures.SharedBytes + int(step.SharedBytes), BlocksPerSM: figures.BlocksPerSM,
		WarpsPerSM: figures.BlocksPerSM * int((step.Block.Count()+sim.WarpSize-1)/sim.WarpSize),
	}
	k.Occupancy = float64(k.WarpsPerSM) / float64(max(device.WarpsPerSM, 1))
	for _, logged := range log.Kernels {
		if logged.Name == step.Kernel {
			k.SpillStores, k.SpillLoads = logged.SpillStores, logged.SpillLoads
		}
	}
	return k
}

var hints = map[string]string{
	"CUDA_ERROR_UNSUPPORTED_PTX_VERSION":      "the module is newer than the driver; update the driver",
	"CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE": "a cooperative launch needs all its blocks to fit on the GPU at once",
	"CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES":      "the block needs more registers or shared memory than a multiprocessor has",
}

// hint says what to do about a failure, where the driver's own words do not.
func (j *job) hint(reply runner.Reply) string {
	target, _ := isa.ParseArch(j.module.Arch())
	device, _ := isa.ParseArch(reply.Device.Arch)
	if reply.Stage == runner.Compiling && (target.SM > device.SM || target.Suffix == "a" && target.SM != device.SM) {
		return fmt.Sprintf("the module is written for %s, and this GPU is %s", j.module.Arch(), reply.Device.Arch)
	}
	return hints[reply.Code]
}

// explainFailure says what ended a run. A GPU names no line for a fault, so the simulator looks for one.
func (j *job) explainFailure(ctx context.Context, reply runner.Reply) []Diagnostic {
	message := reply.Problem
	if printed, _, _ := strings.Cut(strings.TrimSpace(reply.Stderr), "\n"); printed != "" {
		message += "; " + printed
	}
	if reply.Stage != runner.Running {
		return []Diagnostic{failure(0, "%s", message)}
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	machine, err := verify.Simulate(ctx, j.program, j.launch, sim.Options{Limits: j.limits()})
	switch {
	case err == nil && machine.Fault() == nil:
		message += "; the simulator finds no fault"
		if slices.Contains([]string{"CUDA_ERROR_ILLEGAL_ADDRESS", "CUDA_ERROR_HARDWARE_STACK_ERROR", "CUDA_ERROR_LAUNCH_FAILED"}, reply.Code) && j.usesStack() {
			message += ", so a thread's stack may have overflowed"
		}
	case err == nil && machine.Fault().Kind != sim.Unsupported && machine.Fault().Kind != sim.OverLimit:
		return []Diagnostic{failure(0, "%s", message), j.describeFault(machine.Fault())}
	}
	return []Diagnostic{failure(0, "%s", message)}
}

// usesStack reports whether the module has instructions whose need of stack the compiler may not know.
func (j *job) usesStack() bool {
	return slices.ContainsFunc(j.module.Mnemonics, func(m *syntax.Mnemonic) bool { return ir.NewForm(m).Op.In(op.Call, op.Alloca) })
}

func (j *job) describeFault(fault *sim.Fault) Diagnostic {
	return failure(j.module.Source.Line(fault.Span.Start), "the simulator stops here, in block %v, thread %v: %s",
		launch.Dim(fault.Block), launch.Dim(fault.Thread), fault.Message)
}
