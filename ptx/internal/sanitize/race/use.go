package race

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// use is what may become of a register's value.
type use uint8

const (
	decides   use = 1 << iota // it reaches a guard, or leaves for where it cannot be followed
	compared                  // it is what a cas expects to find
	announced                 // it is stored to shared memory, where the block can act on it
	returned
)

// usesOf follows values back from guards and from cas, whatever the order of the instructions.
func usesOf(fn *syntax.Function) []use {
	uses, definitions := make([]use, len(fn.Registers)), make([][]*syntax.Instruction, len(fn.Registers))
	var pending []int32
	mark := func(o *syntax.Operand, u use) {
		if o != nil && o.Kind == syntax.Reg && uses[o.Reg]&u != u {
			uses[o.Reg] |= u
			pending = append(pending, o.Reg)
		}
	}
	infos := map[*syntax.Mnemonic]isa.Info{}
	for i := range fn.Code {
		in := &fn.Code[i]
		info, known := infos[in.Mnemonic]
		if !known {
			info = isa.Describe(in.Mnemonic)
			infos[in.Mnemonic] = info
		}
		info.EachRegister(in, func(o *syntax.Operand, access isa.Access) {
			if access&isa.Write != 0 && !info.Flags.Has(isa.ReadsMemory) {
				definitions[o.Reg] = append(definitions[o.Reg], in)
			} else if o == in.Guard {
				mark(o, decides)
			} else {
				mark(o, useBy(fn, in))
			}
		})
		if in.Op == "atom" && in.Has("cas") && len(in.Operands) > 2 {
			mark(&in.Operands[2], compared)
		}
		if in.Op == "call" {
			mark(expectedByCall(fn.Code[:i+1]), compared)
		}
	}
	for len(pending) > 0 {
		reg := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for _, in := range definitions[reg] {
			u := uses[reg]
			if in.Op != "mov" && in.Op != "cvt" {
				u &^= compared
			}
			infos[in.Mnemonic].EachRegister(in, func(o *syntax.Operand, access isa.Access) {
				if access&isa.Read != 0 {
					mark(o, u)
				}
			})
		}
	}
	return uses
}

// useBy returns what an instruction makes of its operands, apart from its own result.
func useBy(fn *syntax.Function, in *syntax.Instruction) use {
	switch {
	case in.Op == "call" || in.Op == "brx":
		return decides
	case in.Op != "st" || in.Space() == syntax.Global:
		return 0
	case in.Space() == syntax.Param && in.Operands[0].Detail != nil && slices.Contains(fn.Returns, in.Operands[0].Var):
		return returned
	case in.Space() == syntax.Param || in.Space() == syntax.Local:
		return decides
	}
	return announced
}

// expectedByCall returns what the last instruction passes to atomicCAS as the value to expect, or
// nil. A debug build does not inline it.
func expectedByCall(code []syntax.Instruction) *syntax.Operand {
	call := code[len(code)-1].CallSite()
	if call.Target == nil || len(call.Args) != 3 || !strings.Contains(call.Target.Name, "tomicCAS") {
		return nil
	}
	for i := len(code) - 2; i >= 0 && code[i].Op != "call"; i-- {
		if in := &code[i]; in.Op == "st" && len(in.Operands) == 2 && in.Operands[0].Var == call.Args[1].Var {
			return &in.Operands[1]
		}
	}
	return nil
}

// useOfResult returns what may become of the registers that an instruction writes.
func (f *function) useOfResult(in *syntax.Instruction) (result use) {
	isa.Describe(in.Mnemonic).EachRegister(in, func(o *syntax.Operand, access isa.Access) {
		if access&isa.Write != 0 {
			result |= f.uses[o.Reg]
		}
	})
	return result
}

// throughCallers follows a result that is returned up the stack. A debug build calls atomicAdd, and
// only the caller knows whether the old value matters.
func (t *sites) throughCallers(frame *sim.Frame, u use) use {
	for ; u&returned != 0 && frame.Caller != nil; frame = frame.Caller {
		caller := t.function(frame.Caller.Function)
		u &^= returned
		if _, known := caller.results[frame.CallPC]; !known {
			taker := &caller.of.Code[frame.CallPC]
			if next := int(frame.CallPC) + 1; next < len(caller.of.Code) && caller.of.Code[next].Space() == syntax.Param {
				taker = &caller.of.Code[next]
			}
			caller.results[frame.CallPC] = caller.useOfResult(taker)
		}
		u |= caller.results[frame.CallPC]
	}
	return u
}
