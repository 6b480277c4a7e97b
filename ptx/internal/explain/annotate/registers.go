package annotate

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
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

// registers describes the registers of instruction i, in the order in which they stand.
func (d describer) registers(i int32) (registers []Register) {
	if d.cuda == nil || d.Head[i] == ir.None {
		return nil
	}
	results := d.Results(i)
	d.Code[i].EachRegister(func(o *syntax.Operand, access isa.Access) {
		v := d.Read(d.Head[i], o)
		if at := slices.IndexFunc(results, func(v int32) bool { return d.Values[v].Reg == o.Reg }); access&isa.Write != 0 && at >= 0 {
			v = results[at]
		}
		if v == ir.None {
			return
		}
		r := Register{Name: d.Registers[o.Reg].Name, Shown: d.cuda.NameOf(v), Written: access&isa.Write != 0, Value: d.cuda.Note(v), Uniform: d.Certain().Uniform(v)}
		if r.Value == "" && d.Values[v].Kind == ir.HeadValue && !r.Written && d.Code[d.Values[v].Instr].Op != op.Call {
			r.Value, _ = d.cuda.Statement(d.Values[v].Instr)
		}
		r.Lines = d.writers(v)
		if !slices.ContainsFunc(registers, func(other Register) bool { return other.Name == r.Name && other.Written == r.Written }) {
			registers = append(registers, r)
		}
	})
	return registers
}

// writers returns the lines of the nearest instructions that may have made a value.
func (d describer) writers(v int32) (lines []int) {
	for values, at := []int32{v}, 0; at < len(values) && at < 8*maxWriters && len(lines) < maxWriters; at++ {
		switch val := &d.Values[values[at]]; val.Kind {
		case ir.MergeValue:
			values = append(values, val.Args[1:]...)
		case ir.PhiValue:
			values = append(values, val.Args...)
		case ir.HeadValue, ir.SiblingValue:
			if line := d.line(val.Instr); !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	slices.Sort(lines)
	return lines
}
