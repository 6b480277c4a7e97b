package uninit

import (
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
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
	instruction   *syntax.Instruction
	rule          rule
	reads, writes []int32 // registers

	sources, addresses, results []*syntax.Operand
	op                          *alu.Op // for moves and masks
	resultRead, printed         *bool   // once it has been asked
}

func planOf(in *syntax.Instruction) plan {
	info := isa.Describe(in.Mnemonic)
	p := plan{instruction: in, rule: ruleOf(in, info)}
	info.EachRegister(in, func(o *syntax.Operand, access isa.Access) {
		if !tracked(o) {
			return
		}
		if access&isa.Write != 0 {
			p.writes, p.results = append(p.writes, o.Reg), append(p.results, o)
		}
		if access&isa.Read == 0 || p.rule == defines && o != in.Guard {
			return
		}
		if p.reads = append(p.reads, o.Reg); o.Kind == syntax.Address {
			p.addresses = append(p.addresses, o)
		} else if o != in.Guard {
			p.sources = append(p.sources, o)
		}
	})
	if p.rule == moves || p.rule == masks {
		var err error
		if p.op, err = alu.Decode(ir.Loose(in)); err != nil {
			p.rule = spreads
		}
	}
	return p
}

func ruleOf(in *syntax.Instruction, info isa.Info) rule {
	switch in.Op {
	case "mov", "selp", "slct", "and", "or", "xor", "not", "lop3", "shl", "shr", "shf", "bfi", "bfe", "prmt":
		return moves
	case "cvt":
		if len(in.Types) == 2 && in.Types[0].Class() != syntax.Float && in.Types[1].Class() != syntax.Float {
			return moves
		}
		return masks
	case "mul", "mad":
		if in.Type().Class() != syntax.Float {
			return masks
		}
	case "shfl":
		return shuffle
	case "vote", "redux", "match":
		return votes
	case "mma", "movmatrix":
		return multiplies
	case "call", "wgmma", "tex", "tld4":
		return defines // they are often given operands that they then ignore
	case "bra", "brx", "ret", "exit", "trap":
		return jumps
	}
	switch {
	case in.Op == "wmma" && in.Has("mma"):
		return multiplies
	case info.Flags.Has(isa.ReadsMemory | isa.WritesMemory):
		return accesses
	case in.Type() == syntax.F16x2 || in.Type() == syntax.BF16x2:
		return masks // each half goes its own way
	}
	return spreads
}

// elements returns the parts of operand i if it is a vector, or else the operand alone.
func elements(in *syntax.Instruction, i int) []syntax.Operand {
	if in.Operands[i].Kind == syntax.Vector {
		return in.Operands[i].Items
	}
	return in.Operands[i : i+1]
}
