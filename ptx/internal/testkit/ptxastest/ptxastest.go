// Package ptxastest lets tests ask NVIDIA's assembler for its verdict on a text.
package ptxastest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
)

// Assembler runs ptxas.
type Assembler struct {
	t             testing.TB
	program, file string
}

// New finds ptxas on PATH. Without it the test is skipped, or fails if WARPGLASS_REQUIRE_CUDA_TOOLS is set.
func New(t testing.TB) *Assembler {
	t.Helper()
	program, err := exec.LookPath("ptxas")
	if err != nil && os.Getenv("WARPGLASS_REQUIRE_CUDA_TOOLS") != "" && runtime.GOOS != "js" {
		t.Fatalf("WARPGLASS_REQUIRE_CUDA_TOOLS is set, but: %v", err)
	} else if err != nil {
		t.Skip("ptxas is not on PATH; install conda-forge's cuda-nvcc-tools 13.2 or later to run this test")
	}
	return &Assembler{t, program, filepath.Join(t.TempDir(), "test.ptx")}
}

// Verdict is what ptxas made of a text.
type Verdict struct {
	Accepted bool
	Complete bool           // it read to the end, without giving up or crashing
	Errors   map[int]string // the first message of each line
	Output   string
}

var (
	errorLine  = regexp.MustCompile(`line (\d+); (error|fatal) *: (.*)`)
	targetLine = regexp.MustCompile(`(?m)^\s*\.target\s+(\w+)`)
)

// Check has ptxas read and check a text without generating code, which is much quicker.
func (a *Assembler) Check(text string) Verdict { return a.run(text, "-arch=compute_"+gpuFor(text)) }

// Assemble has ptxas make machine code of a text.
func (a *Assembler) Assemble(text string) Verdict {
	return a.run(text, "-arch=sm_"+gpuFor(text), "-O0")
}

// gpuFor returns the text's own target, or the oldest that ptxas still makes code for.
func gpuFor(text string) string {
	if match := targetLine.FindStringSubmatch(text); match != nil {
		if arch, ok := isa.ParseArch(match[1]); ok && arch.SM > 75 && arch.FirstVersion() != 0 {
			return strconv.Itoa(arch.SM) + arch.Suffix
		}
	}
	return "75"
}

func (a *Assembler) run(text string, flags ...string) Verdict {
	if err := os.WriteFile(a.file, []byte(text), 0o600); err != nil {
		a.t.Fatal(err)
	}
	command := exec.Command(a.program, append(flags, a.file, "-o", a.file+".cubin")...)
	output, err := command.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		a.t.Fatal(err)
	}
	v := Verdict{Accepted: err == nil, Complete: command.ProcessState.Exited(), Errors: map[int]string{}, Output: string(output)}
	for _, match := range errorLine.FindAllStringSubmatch(v.Output, -1) {
		if line, _ := strconv.Atoi(match[1]); v.Errors[line] == "" {
			v.Errors[line] = match[3]
		}
		v.Complete = v.Complete && match[2] != "fatal"
	}
	return v
}
