// Package randomptx makes random kernels whose results PTX and the habits of ptxas fix to the last bit, so that any
// difference between two engines that run them is a fault in one of the two.
//
// A program is a tree of statements over a fixed set of initialised registers. Each statement keeps
// itself well defined, so any of them can be removed, which is how a failing program is reduced.
package randomptx

import (
	"fmt"
	"slices"
	"strings"
)

// Kernel is the name of every program's entry. It takes the input and the output buffer.
const Kernel = "random"

const (
	maxThreads   = 128
	privateBytes = 32 // of shared and of local memory, per thread
	totalWords   = 4  // at the start of the output, which all threads update atomically
	inputBytes   = 128
	outputBytes  = 144
)

// statement is code around a body of further statements.
type statement struct {
	before, after string
	body          []*statement
	fixed         bool // holds a label that the enclosing statement needs
	removed       bool
}

// Program is a kernel with its launch.
type Program struct {
	Blocks, Threads int
	Input           []byte

	kernel    []*statement
	functions [][]*statement
}

// OutputBytes returns the size of the output buffer, which starts as zeros. After the atomic totals,
// each thread stores a checksum of every value that it computed, and then its registers.
func (p *Program) OutputBytes() int { return 4*totalWords + p.Blocks*p.Threads*outputBytes }

// Reduce shrinks the launch to one warp and removes every statement, as far as stillFails holds.
func (p *Program) Reduce(stillFails func() bool) {
	whole := *p
	p.Blocks, p.Threads = 1, min(p.Threads, 32)
	p.Input = p.Input[:p.Threads*inputBytes]
	if !stillFails() {
		*p = whole
	}
	for shrunk := true; shrunk; {
		shrunk = reduce(p.kernel, stillFails)
		for _, function := range p.functions {
			shrunk = reduce(function, stillFails) || shrunk
		}
	}
}

// reduce tries whole halves first, since most statements have no part in a failure.
func reduce(statements []*statement, stillFails func() bool) bool {
	live := slices.DeleteFunc(slices.Clone(statements), func(s *statement) bool { return s.removed || s.fixed })
	if len(live) == 0 {
		return false
	}
	remove := func(removed bool) {
		for _, s := range live {
			s.removed = removed
		}
	}
	remove(true)
	if stillFails() {
		return true
	}
	remove(false)
	if len(live) == 1 {
		return reduce(live[0].body, stillFails)
	}
	later := reduce(live[len(live)/2:], stillFails)
	return reduce(live[:len(live)/2], stillFails) || later
}

// PTX returns the program's module.
func (p *Program) PTX() string {
	var out strings.Builder
	fmt.Fprintf(&out, ".version 7.8\n.target sm_80\n.address_size 64\n\n")
	fmt.Fprintf(&out, ".shared .align 16 .b8 exchange[%d];\n.shared .align 16 .b8 private[%d];\n", 4*maxThreads, privateBytes*maxThreads)
	for i, function := range p.functions {
		fmt.Fprintf(&out, "\n.func (.param .align 8 .b8 result[16]) helper%d(.param .b32 first, .param .align 8 .b8 rest[16])\n{\n", i)
		writeCode(&out, declarations()+functionPrologue())
		writeStatements(&out, function)
		writeCode(&out, functionEpilogue)
		out.WriteString("}\n")
	}
	fmt.Fprintf(&out, "\n.visible .entry %s(.param .u64 input, .param .u64 output)\n{\n", Kernel)
	writeCode(&out, declarations()+kernelPrologue())
	writeStatements(&out, p.kernel)
	writeCode(&out, kernelEpilogue())
	out.WriteString("}\n")
	return out.String()
}

func writeStatements(out *strings.Builder, statements []*statement) {
	for _, s := range statements {
		if !s.removed {
			writeCode(out, s.before)
			writeStatements(out, s.body)
			writeCode(out, s.after)
		}
	}
}

// writeCode puts each statement of code on a line of its own.
func writeCode(out *strings.Builder, code string) {
	for line := range strings.Lines(strings.ReplaceAll(code, ";", ";\n")) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "$") {
			out.WriteString(line + "\n")
		} else if line != "" {
			out.WriteString("\t" + line + "\n")
		}
	}
}
