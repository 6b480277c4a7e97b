// Package isa is the instruction table: what each instruction is, does and takes.
//
// The rows live in table/*.txt, in the notation that table/README.md describes, and are read on first use.
// A lookup searches, so keep its result by Mnemonic.ID rather than repeat it for each instruction.
package isa

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// Manual is the address of NVIDIA's PTX manual, to which anchors are relative.
const Manual = "https://docs.nvidia.com/cuda/parallel-thread-execution/index.html"

// Family is a group of related instructions.
type Family struct {
	ID      string
	Title   string
	Entries []*Entry
}

// Entry is one instruction as the manual has it: integer add and floating-point add are two.
type Entry struct {
	Name    string // the opcode and the modifiers that make it this instruction: "cp.async.bulk"
	Family  *Family
	Summary string // one sentence
	Anchor  string
	// DecodesAs names its opcode in package ir: Name, unless it is a variety of another, as add.cc is of add.
	DecodesAs string

	flags    Flags
	category Category
	parts    []string // of Name, after the opcode
	lines    []string // the forms, unread
	ignored  []string // modifiers that ptxas lets pass without heeding them
	read     sync.Once
	forms    []*Form
	takes    map[string]bool // the modifiers of all forms
}

// URL returns the address of the entry's section in the manual.
func (e *Entry) URL() string { return Manual + "#" + e.Anchor }

// Families returns the whole table.
func Families() []*Family { return table().families }

// Entries returns the entries of an opcode such as "cp", or nil if the table lacks it.
func Entries(op string) []*Entry { return table().byOpcode[op] }

// Lookup returns the entry that a mnemonic belongs to, or nil if the table lacks it.
func Lookup(m *syntax.Mnemonic) *Entry { return resolve(m).entry }

// longestNamedBy is the best guess for a mnemonic that no form takes.
func longestNamedBy(m *syntax.Mnemonic) *Entry {
	var best *Entry
	for _, e := range Entries(m.Op) {
		if e.namedBy(m) && (best == nil || len(e.parts) > len(best.parts)) {
			best = e
		}
	}
	return best
}

// Opcodes returns every opcode, sorted.
func Opcodes() []string { return slices.Sorted(maps.Keys(table().byOpcode)) }

func (e *Entry) namedBy(m *syntax.Mnemonic) bool {
	for _, part := range e.parts {
		if !slices.ContainsFunc(m.Modifiers, func(modifier string) bool { return stem(modifier) == part }) {
			return false
		}
	}
	return true
}

// stem returns the "wait" of "wait::ld".
func stem(modifier string) string {
	before, _, _ := strings.Cut(modifier, "::")
	return before
}
