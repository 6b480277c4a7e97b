package uninit

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
)

// rule is how undefined bits pass through an instruction.
type rule uint8

const (
	spreads  rule = iota // any undefined source spoils the lane's results
	moves                // bits go where the instruction puts them, and may be masked away
	masks                // like spreads, unless the defined sources alone fix the result
	accesses             // memory decides
	shuffle
	votes      // any lane spoils all
	multiplies // matrices: only one that is wholly undefined spoils the result
	jumps
	defines
)

// plan is what the checker needs to know of an instruction.
type plan struct {
	*ir.Instruction
	rule          rule
	reads, writes []int32 // the registers that are followed

	sources, addresses, results []*syntax.Operand
	carry                       *syntax.Operand // stands for the carry flag
	op                          *alu.Op         // for moves and masks
	printed                     *bool           // once it has been asked
}

var carryFlag = syntax.Detail{Name: "CC.CF", Var: &syntax.Variable{Type: syntax.Pred}}

func planOf(fn *ir.Function, in *ir.Instruction) plan {
	p := plan{Instruction: in, rule: ruleOf(in)}
	in.EachRegister(p.add)
	if in.Flags.Has(isa.ReadsCarry | isa.WritesCarry) {
		p.carry = &syntax.Operand{Kind: syntax.Reg, Reg: fn.Carry(), Detail: &carryFlag}
	}
	if slices.Contains(in.Uses, fn.Carry()) {
		p.add(p.carry, isa.Read)
	}
	if slices.Contains(in.Defs, fn.Carry()) {
		p.add(p.carry, isa.Write)
	}
	if p.rule == moves || p.rule == masks {
		var err error
		if p.op, err = alu.Decode(in); err != nil {
			p.rule = spreads
		}
	}
	return p
}

func (p *plan) add(o *syntax.Operand, access isa.Access) {
	if !tracked(o) {
		return
	}
	if access&isa.Write != 0 {
		p.writes, p.results = append(p.writes, o.Reg), append(p.results, o)
	}
	if access&isa.Read == 0 || p.rule == defines && o != p.Guard {
		return
	}
	p.reads = append(p.reads, o.Reg)
	if o.Kind == syntax.Address {
		p.addresses = append(p.addresses, o)
	} else if o != p.Guard {
		p.sources = append(p.sources, o)
	}
}

func ruleOf(in *ir.Instruction) rule {
	switch in.Op {
	case op.Mov, op.Selp, op.Slct, op.And, op.Or, op.Xor, op.Not, op.Lop3, op.Shl, op.Shr, op.Shf, op.Bfi, op.Bfe, op.Prmt:
		return moves
	case op.Brev, op.Szext:
		return masks
	case op.Cvt, op.CvtPack:
		if len(in.Types) == 2 && in.Types[0].Class() != syntax.Float && in.Types[1].Class() != syntax.Float {
			return moves
		}
		return masks
	case op.Mul, op.Mad:
		if in.Type().Class() != syntax.Float && !in.Has(mod.Cc) {
			return masks
		}
	case op.Shfl:
		return shuffle
	case op.Vote, op.Redux, op.Match:
		return votes
	case op.Mma, op.Movmatrix, op.WmmaMma:
		return multiplies
	case op.Call, op.WgmmaMmaAsync, op.Tex, op.Tld4:
		return defines // they are often given operands that they then ignore
	}
	switch {
	case in.Flags.Has(isa.EndsBlock):
		return jumps
	case in.Flags.Has(isa.ReadsMemory | isa.WritesMemory):
		return accesses
	case in.Type() == syntax.F16x2 || in.Type() == syntax.BF16x2:
		return masks // each half goes its own way
	}
	return spreads
}

// elements returns the parts of operand i if it is a vector, or else the operand alone.
func elements(in *ir.Instruction, i int) []syntax.Operand {
	if in.Operands[i].Kind == syntax.Vector {
		return in.Operands[i].Items
	}
	return in.Operands[i : i+1]
}
