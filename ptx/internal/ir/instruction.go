package ir

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// Instruction is a decoded instruction. Its guard, operands and place are those of the parsed one,
// and its Form hides the parsed mnemonic's strings.
type Instruction struct {
	*Form
	*syntax.Instruction

	// Defs and Uses are the registers that it writes and reads, one for each time that an operand names
	// one. The guard comes first and the carry flag last. Under a guard a write may not happen.
	Defs, Uses []int32
}

// listRegisters sets Defs and Uses to the next free part of all, which it returns grown.
func (in *Instruction) listRegisters(all []int32, carry int32) []int32 {
	list := func(wanted isa.Access, carried isa.Flags) []int32 {
		start := len(all)
		in.EachRegister(func(o *syntax.Operand, access isa.Access) {
			if access&wanted != 0 {
				all = append(all, o.Reg)
			}
		})
		if in.Flags.Has(carried) {
			all = append(all, carry)
		}
		return slices.Clip(all[start:])
	}
	in.Defs, in.Uses = list(isa.Write, isa.WritesCarry), list(isa.Read, isa.ReadsCarry)
	return all
}

// Access returns what the instruction does with the registers in its operand i.
// The registers of an address are read, whatever happens to the memory.
func (in *Instruction) Access(i int) isa.Access {
	return isa.Info{Flags: in.Flags}.Access(in.Instruction, i)
}

// EachRegister visits the operands behind Defs and Uses, however nested. The carry flag has none.
func (in *Instruction) EachRegister(visit func(*syntax.Operand, isa.Access)) {
	isa.Info{Flags: in.Flags}.EachRegister(in.Instruction, visit)
}

// Targets returns the labels that a branch can reach, by index. An unknown one is nil.
func (in *Instruction) Targets() []*syntax.Label {
	if !in.Flags.Has(isa.Branches) {
		return nil
	}
	return cfg.Targets(in.Instruction)
}

// IsCopy reports whether the instruction only copies one whole register to another.
func (in *Instruction) IsCopy() bool {
	return in.Op == op.Mov && len(in.Operands) == 2 && IsPlainRegister(&in.Operands[0]) && IsPlainRegister(&in.Operands[1])
}

// IsPlainRegister reports whether an operand is a scalar register with no selector, sign or offset.
func IsPlainRegister(o *syntax.Operand) bool {
	return o.Kind == syntax.Reg && o.Selector == "" && !o.Not && !o.Minus && o.Value == 0 && (o.Var == nil || o.Var.Vector == 0)
}
