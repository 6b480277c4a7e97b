package analysis

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// Register is what a register holds as one instruction reads or writes it.
type Register struct {
	Name    string `json:"name"`  // as Options.Renames knows it
	Shown   string `json:"shown"` // as the notes call it
	Written bool   `json:"written,omitempty"`
	Value   string `json:"value,omitempty"`
	// Lines are where it was written; several if paths meet, none if nothing wrote it.
	Lines   []int `json:"lines,omitempty"`
	Uniform bool  `json:"uniform,omitempty"` // the same in all lanes of a warp
}

// maxWriters is the most writes of one register that are listed.
const maxWriters = 4

// Registers describes the registers of instruction i, in the order in which they stand.
func (f *Function) Registers(i int32) (registers []Register) {
	if f.live == nil || f.head[i] == none {
		return nil
	}
	e, results := f.expressions(), f.results(i)
	f.info(i).EachRegister(&f.code[i], func(o *syntax.Operand, access isa.Access) {
		v := f.read(f.head[i], o)
		if at := slices.IndexFunc(results, func(v int32) bool { return f.values[v].reg == o.Reg }); access&isa.Write != 0 && at >= 0 {
			v = results[at]
		}
		if v == none {
			return
		}
		r := Register{Name: f.fn.Registers[o.Reg].Name, Shown: e.name(v), Written: access&isa.Write != 0, Value: e.note(v), Uniform: f.certain().of[v].uniform()}
		if r.Value == "" && f.values[v].kind == headValue && !r.Written && f.code[f.values[v].instr].Op != "call" {
			r.Value, _ = e.statement(f.values[v].instr)
		}
		if r.Lines = f.writers(v); !slices.ContainsFunc(registers, func(other Register) bool { return other.Name == r.Name && other.Written == r.Written }) {
			registers = append(registers, r)
		}
	})
	return registers
}

// writers returns the lines of the nearest instructions that may have made a value.
func (f *Function) writers(v int32) (lines []int) {
	for values, at := []int32{v}, 0; at < len(values) && at < 8*maxWriters && len(lines) < maxWriters; at++ {
		switch val := &f.values[values[at]]; val.kind {
		case mergeValue:
			values = append(values, val.args[1:]...)
		case phiValue:
			values = append(values, val.args...)
		case headValue, siblingValue:
			if line := f.line(val.instr); !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	slices.Sort(lines)
	return lines
}
