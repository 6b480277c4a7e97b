package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/warpglass/warpglass/internal/child"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/gpu/cuda"
	"github.com/warpglass/warpglass/ptx/internal/gpu/randomptx"
	"github.com/warpglass/warpglass/ptx/internal/gpu/runner"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sim"
	"github.com/warpglass/warpglass/ptx/internal/sim/host"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
	"github.com/warpglass/warpglass/ptx/internal/text/source"
)

type verdict string

const (
	agree       verdict = "agree"
	disagree    verdict = "the simulator differs"
	miscompiled verdict = "the GPU agrees with the simulator only when ptxas does not optimise"
	unfinished  verdict = "the process did not survive it"
)

// trial is what came of one seed.
type trial struct {
	Seed    uint64
	Verdict verdict
	Digest  string // of the GPU's output
	Detail  string
	Case    *recordedCase // the reduced program
}

// recordedCase is a line of a .jsonl file of cases.
type recordedCase struct {
	Name     string          `json:"name"`
	PTX      string          `json:"ptx"`
	Launch   json.RawMessage `json:"launch"`
	Expected struct {
		Device  string `json:"device"`
		Buffers struct {
			Output struct {
				Bytes []byte `json:"base64"`
			} `json:"output"`
		} `json:"buffers"`
	} `json:"expected"`
}

type batch struct {
	First, End uint64
	Device     int
	DeviceName string
	Reductions int
	Timeout    time.Duration // of each program
}

var batchTask = child.Task[batch, []trial]{Name: "differential test", Do: runBatch, Env: runner.Environment}

func runBatch(b batch) (trials []trial, err error) {
	device, err := cuda.Open(b.Device)
	if err == nil {
		err = device.Activate(runner.PrintfBytes)
	}
	if err != nil {
		return nil, err
	}
	for seed := b.First; seed < b.End; seed++ {
		fmt.Println(seed) // tells the parent which program it was, if this process dies
		program := randomptx.Generate(seed)
		t, _, err := try(device, program, b.Timeout)
		if err != nil {
			return trials, fmt.Errorf("seed %d: %w", seed, err)
		}
		t.Seed = seed
		if t.Verdict != agree && b.Reductions > 0 {
			b.Reductions--
			t.Case = reduce(device, program, t.Verdict, b.Timeout)
			t.Case.Name, t.Case.Expected.Device = fmt.Sprintf("seed-%d", seed), b.DeviceName
			if t.Verdict == miscompiled {
				t.Case.Expected.Device += ", unoptimised"
			}
		}
		trials = append(trials, t)
	}
	return trials, nil
}

// try runs a program on both engines, and also returns the GPU's output: the unoptimised one where
// that bears the simulator out.
func try(device *cuda.Device, program *randomptx.Program, timeout time.Duration) (trial, []byte, error) {
	// Nothing short of leaving interrupts the driver.
	defer time.AfterFunc(timeout, func() {
		fmt.Fprintln(os.Stderr, "the program ran into the time limit")
		os.Exit(1)
	}).Stop()
	ptx, l := program.PTX(), launchOf(program)
	module := parse(ptx)
	onGPU := func(unoptimised bool) ([]byte, error) {
		device.Unoptimised = unoptimised
		outcome := runner.Run(device, module, ptx, l)
		if outcome.Stage != runner.Finished {
			return nil, errors.New(outcome.Problem + "\n" + outcome.Log)
		}
		return outcome.Buffers[l.Buffer("output").Index], nil
	}
	want, err := onGPU(false)
	if err != nil {
		return trial{}, nil, err
	}
	t := trial{Verdict: disagree, Digest: digest(want)}
	got, err := simulate(module, l, 0)
	switch {
	case err != nil:
		t.Detail = err.Error()
		return t, want, nil
	case bytes.Equal(got, want):
		t.Verdict = agree
		return t, want, nil
	}
	t.Detail = fmt.Sprintf("%d words of the output", launch.Compare(launch.U32, got, want, nil, 0).Differing)
	plain, err := onGPU(true)
	if got, _ = simulate(unoptimised(module), l, 0); got != nil && bytes.Equal(got, plain) {
		t.Verdict, t.Digest, want = miscompiled, digest(plain)+" unoptimised", plain
	}
	return t, want, err
}

func reduce(device *cuda.Device, program *randomptx.Program, kind verdict, timeout time.Duration) *recordedCase {
	program.Reduce(func() bool {
		t, _, err := try(device, program, timeout)
		return err == nil && t.Verdict == kind
	})
	c := &recordedCase{PTX: program.PTX(), Launch: launchOf(program).FormatInline()}
	_, c.Expected.Buffers.Output.Bytes, _ = try(device, program, timeout)
	return c
}

func launchOf(p *randomptx.Program) *launch.Launch {
	l := &launch.Launch{}
	input := l.AddBuffer("input", launch.Contents{Type: launch.U32, Count: int64(len(p.Input) / 4), Form: launch.Base64, Data: p.Input})
	output := l.AddBuffer("output", launch.Contents{Type: launch.U32, Count: int64(p.OutputBytes() / 4)})
	l.Steps = []*launch.Step{{
		Kernel: randomptx.Kernel, Grid: launch.Dim{uint32(p.Blocks), 1, 1}, Block: launch.Dim{uint32(p.Threads), 1, 1},
		Args: []launch.Value{{Kind: launch.AddressValue, Buffer: input}, {Kind: launch.AddressValue, Buffer: output}},
	}}
	return l
}

func parse(ptx string) *syntax.Module { return syntax.Parse(source.Plain(ptx), &diagnostic.List{})[0] }

// unoptimised returns the module as a debug build, in which nothing is fused or folded.
func unoptimised(m *syntax.Module) *syntax.Module {
	debug := *m
	debug.Targets = append(slices.Clip(m.Targets), "debug")
	return &debug
}

// simulate returns a launch's output buffer. A panic is a finding like any other.
func simulate(module *syntax.Module, l *launch.Launch, schedule uint64) (output []byte, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("panic: %v", problem)
		}
	}()
	machine, err := host.Load(sim.NewProgram(ir.NewModule(module)), l, sim.Options{Seed: schedule})
	if err != nil {
		return nil, err
	}
	if fault := machine.Finish(); fault != nil {
		return nil, fmt.Errorf("%s at %q: %s", fault.Kind, module.Source.Slice(fault.Span), fault.Message)
	}
	return machine.Buffer(l.Buffer("output")).Bytes(), nil
}

func digest(output []byte) string { return fmt.Sprintf("%.6x", sha256.Sum256(output)) }
