package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/warpglass/warpglass/internal/child"
	"github.com/warpglass/warpglass/internal/wholefile"
	"github.com/warpglass/warpglass/internal/words"
	"github.com/warpglass/warpglass/ptx/internal/gpu"
	"github.com/warpglass/warpglass/ptx/internal/reading"
)

func init() { command[gpuCommand]("gpu", "Run a launch file on a real GPU.") }

// deviceFlags are shared by the commands that use a GPU.
type deviceFlags struct {
	File      string        `arg:"" help:"PTX in any wrapping, or - for standard input."`
	Launch    string        `short:"l" xor:"launch" placeholder:"FILE" help:"A launch file. Without one, a launch is inferred."`
	Kernel    string        `short:"k" xor:"launch" placeholder:"NAME" help:"The kernel to infer a launch for (default: the first)."`
	Module    int           `placeholder:"N" help:"The module to use, counted from 1, where several have the kernel."`
	Device    int           `placeholder:"N" help:"The GPU to use, counted from 0."`
	Timeout   time.Duration `default:"30s" help:"Stop a run on the GPU after this long."`
	Stack     uint32        `placeholder:"BYTES" help:"Stack for each thread, for deep recursion."`
	MaxMemory uint32        `placeholder:"MIB" help:"MiB of buffers (default: 1024)."`
	Save      string        `placeholder:"DIR" help:"Save the run in this folder as a recorded case."`
	JSON      bool          `help:"Print one JSON document."`
	fmadFlag
}

// inputs reads the two files and turns the flags into options.
func (f *deviceFlags) inputs(e *env) (text, launch []byte, options gpu.Options, err error) {
	if f.Timeout <= 0 {
		return nil, nil, options, errors.New("--timeout takes a positive time, such as 30s")
	}
	if text, err = e.read(f.File); err == nil {
		launch, err = e.readLaunch(f.Launch)
	}
	if err == nil && (f.Module != 0 || f.Kernel != "") {
		if document, tooLarge := reading.Open(text); tooLarge == nil {
			err = checkChoice(f.File, document, reading.Ref{Module: f.Module, Name: f.Kernel})
		}
	}
	return text, launch, gpu.Options{
		Device: f.Device, Kernel: f.Kernel, Module: f.Module, Timeout: f.Timeout, StackBytes: int(f.Stack),
		Memory: int64(f.MaxMemory) << 20, Files: os.DirFS(filepath.Dir(f.Launch)), Record: f.Save != "", Unfused: !f.Fmad,
	}, err
}

// save writes a recorded case, but never over the files that it was made from.
func (f *deviceFlags) save(c *gpu.Case) error {
	if c == nil {
		return nil
	}
	if err := os.MkdirAll(f.Save, 0o755); err != nil {
		return err
	}
	for _, file := range []struct{ name, content, origin string }{
		{"kernel.ptx", c.PTX, f.File}, {"launch.json", c.Launch, f.Launch}, {"expected.json", c.Expected, ""},
	} {
		path := filepath.Join(f.Save, file.name)
		if sameFile(path, file.origin) {
			continue
		}
		if err := wholefile.Write(path, []byte(file.content)); err != nil {
			return err
		}
	}
	return nil
}

func (f *deviceFlags) printDiagnostics(e *env, diagnostics []gpu.Diagnostic) {
	_ = e.stdout.Flush() // keeps the two streams in order; Main reports a failure
	for _, d := range diagnostics {
		place := displayName(f.File)
		if d.Line > 0 {
			place += fmt.Sprintf(":%d", d.Line)
		}
		e.warnf("%s: %s: %s\n", place, d.Severity, d.Message)
	}
}

type gpuCommand struct{ deviceFlags }

func (*gpuCommand) Help() string {
	return `Exits with 1 if the kernel does not compile or finish, or a buffer differs from the launch file's "expect".

Examples:

	warpglass gpu kernel.ptx
	warpglass gpu kernel.ptx --launch launch.json --save cases/kernel`
}

func (c *gpuCommand) Run(e *env) error {
	text, launch, options, err := c.inputs(e)
	if err != nil {
		return err
	}
	ctx, stop := child.Interruptible()
	defer stop()
	result, err := gpu.Run(ctx, text, launch, options)
	if err != nil {
		return err
	}
	recorded := result.Case
	result.Case = nil
	if c.JSON {
		err = e.printJSON(result)
	} else {
		c.print(e, result)
	}
	isError := func(d gpu.Diagnostic) bool { return d.Severity == "error" }
	if err = errors.Join(err, c.save(recorded)); err == nil && slices.ContainsFunc(result.Diagnostics, isError) {
		return errFailed
	}
	return err
}

func (c *gpuCommand) print(e *env, result *gpu.Result) {
	if d := result.Device; d != nil {
		e.printf("%s (%s), CUDA driver %s\n", d.Name, d.Arch, d.Driver)
	}
	printDeviceKernels(e, result.Kernels)
	rows := []string{"", "buffer\ttype\t\tfirst elements"}
	for _, name := range slices.Sorted(maps.Keys(result.Buffers)) {
		b := result.Buffers[name]
		state, elements := "unchanged", strings.Join(b.First, " ")
		if b.Changed {
			state = "changed"
		}
		if int64(len(b.First)) < b.Count {
			elements += " …"
		}
		rows = append(rows, fmt.Sprintf("%s\t%s[%d]\t%s\t%s", name, b.Type, b.Count, state, elements))
	}
	if len(result.Buffers) > 0 {
		e.printTable(rows)
	}
	if result.Stdout != "" {
		e.printf("\n%s\n", strings.TrimSuffix(result.Stdout, "\n"))
	}
	c.printDiagnostics(e, result.Diagnostics)
}

func printDeviceKernels(e *env, kernels []gpu.Kernel) {
	if len(kernels) == 0 {
		return
	}
	rows := []string{"", "time\tregisters\tlocal\tspill stores/loads\tshared\toccupancy\tkernel"}
	for _, k := range kernels {
		spills := "not reported"
		if k.SpillStores != nil && k.SpillLoads != nil {
			spills = fmt.Sprintf("%d B / %d B", *k.SpillStores, *k.SpillLoads)
		}
		rows = append(rows, fmt.Sprintf("%.3f ms\t%d\t%d B\t%s\t%d B\t%.0f%% (%s per SM)\t%s",
			k.Milliseconds, k.Registers, k.LocalBytes, spills, k.Shared, 100*k.Occupancy, words.Count(k.BlocksPerSM, "block"), k.Name))
	}
	e.printTable(rows)
}
