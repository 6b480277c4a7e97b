package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/buildlog"
	"github.com/warpglass/warpglass/ptx/internal/buildlog/logreport"
)

func init() {
	command[logCommand]("log", "Explain a build log: errors, registers, spills and occupancy. Check it against limits.")
}

type logCommand struct {
	File         string `arg:"" help:"The output of a build with nvcc -Xptxas -v, or - for standard input."`
	Format       string `enum:"table,json,csv,markdown" default:"table" help:"One of table, json, csv and markdown."`
	JSON         bool   `help:"The same as --format json."`
	Functions    bool   `help:"List every device function, not only the heaviest."`
	Block        int    `default:"256" placeholder:"THREADS" help:"The block size that occupancy assumes (default: 256)."`
	MaxRegisters *int   `placeholder:"N" help:"Fail if a function uses more registers."`
	MaxSpills    *int   `placeholder:"BYTES" help:"Fail if a function has more spill stores or spill loads."`
	MaxStack     *int   `placeholder:"BYTES" help:"Fail if a function has more stack."`
	Baseline     string `placeholder:"FILE" help:"Compare with an earlier log, and fail if anything got worse."`
}

func (*logCommand) Help() string {
	return "Examples:\n\n\twarpglass log build.log\n" +
		"\tnvcc -Xptxas -v -c a.cu 2>&1 | warpglass log - --max-spills 0\n" +
		"\twarpglass log new.log --baseline old.log --format markdown"
}

func (c *logCommand) Validate() error {
	if c.Block < 1 || c.Block > 1024 {
		return errors.New("--block must be from 1 to 1024")
	}
	if slices.ContainsFunc([]*int{c.MaxRegisters, c.MaxSpills, c.MaxStack}, func(most *int) bool { return most != nil && *most < 0 }) {
		return errors.New("a limit cannot be negative")
	}
	return nil
}

func (c *logCommand) Run(e *env) error {
	if c.JSON {
		c.Format = "json"
	}
	limits := buildlog.Limits{Registers: c.MaxRegisters, Spills: c.MaxSpills, Stack: c.MaxStack}
	if c.Baseline != "" {
		baseline, err := readLog(e, c.Baseline, buildlog.Options{Block: c.Block})
		if err != nil {
			return err
		}
		limits.Baseline = &baseline.Log
	}
	report, err := readLog(e, c.File, buildlog.Options{Block: c.Block, Demangle: c.Format != "json", Limits: limits})
	if err != nil {
		return err
	}
	if err := c.print(e, report); err != nil {
		return err
	}
	isEmpty := report.Summary.Kernels+report.Summary.Functions+len(report.Messages)+len(report.OtherMessages) == 0
	if isEmpty || report.Summary.Failed || len(report.Breaches) > 0 {
		return errFailed
	}
	return nil
}

func readLog(e *env, path string, options buildlog.Options) (*buildlog.Report, error) {
	data, err := e.read(path)
	if err != nil {
		return nil, err
	}
	report, err := buildlog.Assess(data, options)
	if err != nil {
		return nil, failed(fmt.Errorf("%s: %w", displayName(path), err))
	}
	return report, nil
}

func (c *logCommand) print(e *env, report *buildlog.Report) error {
	switch c.Format {
	case "json":
		return e.printJSON(report)
	case "csv":
		if report.Summary.Failed || len(report.Kernels) == 0 {
			e.warnf("%s\n", report.Summary.Verdict)
		}
		for _, breach := range report.Breaches {
			e.warnf("%s\n", logreport.AtLine(breach.Line, breach.Message))
		}
	}
	e.printf("%s", logreport.Format(report, c.Format, c.Functions))
	return nil
}
