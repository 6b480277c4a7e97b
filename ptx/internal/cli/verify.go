package cli

import (
	"errors"
	"fmt"

	"github.com/warpglass/warpglass/internal/child"
	"github.com/warpglass/warpglass/ptx/internal/gpu"
	"github.com/warpglass/warpglass/ptx/internal/gpu/verify"
	"github.com/warpglass/warpglass/ptx/internal/launch"
)

func init() {
	command[verifyCommand]("verify", "Run a launch file in the simulator and on a real GPU, and compare.")
}

type verifyCommand struct {
	deviceFlags
	Recorded        string `placeholder:"FILE" help:"Compare with the expected.json of a recorded case instead of a GPU."`
	AllowOpen       bool   `help:"Exit with 0 if the two differ only where PTX leaves the result open."`
	MaxInstructions uint32 `placeholder:"MILLIONS" help:"Millions of warp-instructions in the simulator (default: 250)."`
}

func (*verifyCommand) Help() string {
	return `Exits with 1 unless the two agree bit for bit, and with 2 if there is no GPU to use.

Examples:

	warpglass verify kernel.ptx
	warpglass verify kernel.ptx --launch launch.json --allow-open --save cases/kernel
	warpglass verify kernel.ptx --launch launch.json --recorded expected.json`
}

func (c *verifyCommand) Run(e *env) error {
	v, err := c.verify(e)
	if err != nil {
		return err
	}
	recorded := v.Case
	v.Case = nil
	if c.JSON {
		err = e.printJSON(v)
	} else {
		c.print(e, v)
	}
	if err = errors.Join(err, c.save(recorded)); err == nil && !v.Match && (!c.AllowOpen || v.Verdict != gpu.Open) {
		return errFailed
	}
	return err
}

func (c *verifyCommand) verify(e *env) (*gpu.Verification, error) {
	text, launch, options, err := c.inputs(e)
	if err != nil {
		return nil, err
	}
	options.Instructions = int64(c.MaxInstructions) * 1e6
	ctx, stop := child.Interruptible()
	defer stop()
	if c.Recorded == "" {
		return gpu.Verify(ctx, text, launch, options)
	} else if c.Save != "" {
		return nil, errors.New("--save records a GPU, so it cannot go with --recorded")
	}
	expected, err := e.read(c.Recorded)
	if err != nil {
		return nil, err
	}
	return gpu.VerifyRecording(ctx, text, launch, expected, options)
}

func (c *verifyCommand) print(e *env, v *gpu.Verification) {
	e.printf("%s: %s\n", v.Verdict, v.Summary)
	if v.Device != "" {
		e.printf("%s\n", v.Device)
	}
	printDeviceKernels(e, v.Kernels)
	for _, d := range v.Differences {
		printDifference(e, d)
	}
	if v.Printed != nil {
		e.printf("\nThe printed output differs (%s):\n", v.Printed.Cause)
		for _, line := range v.Printed.OnlySimulator {
			e.printf("  only the simulator: %s\n", line)
		}
		for _, line := range v.Printed.OnlyGPU {
			e.printf("  only the GPU:       %s\n", line)
		}
	}
	c.printDiagnostics(e, v.Diagnostics)
}

func printDifference(e *env, d verify.Difference) {
	e.printf("\n%s (%s): %d of %d elements differ, by at most %d ulp\n", d.Buffer, d.Type, d.Differing, d.Count, d.MaxULP)
	for _, reason := range d.Reasons {
		e.printf("  %s (%d): %s\n", reason.Cause, reason.Count, reason.Explanation)
		if reason.Line > 0 {
			e.printf("    line %d: %s\n", reason.Line, reason.Instruction)
		}
	}
	rows := []string{"", "  index\tsimulator\tGPU\tulp\tcause\twritten in the simulator by"}
	for _, element := range d.First {
		ulp, writer := "-", "nothing"
		if element.ULP != nil {
			ulp = fmt.Sprint(*element.ULP)
		}
		if w := element.Writer; w != nil {
			writer = fmt.Sprintf("block %s, thread %s, at line %d: %s", launch.Dim(w.Block), launch.Dim(w.Thread), w.Line, w.Instruction)
		}
		rows = append(rows, fmt.Sprintf("  %d\t%s (%s)\t%s (%s)\t%s\t%s\t%s",
			element.Index, element.Simulator, element.SimulatorBits, element.GPU, element.GPUBits, ulp, element.Cause, writer))
	}
	e.printTable(rows)
}
