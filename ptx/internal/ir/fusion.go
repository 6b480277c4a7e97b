package ir

// PTX lets ptxas turn a multiply and an add that name no rounding into one fma, which changes last bits. This
// file predicts where it does. The rule is read off the machine code of ptxas 13, and a test holds it to that.

import (
	"cmp"
	"math"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// Fusion is a product as an add or a sub reads it.
type Fusion struct {
	Product int32 // a mul, or an approximate div or rcp, which end in one
	Operand int   // the add's: 1 or 2
	Negated bool  // on its way to that operand
}

// Fusions is what ptxas does to a function's floating point that changes results. Its keys are instructions.
type Fusions struct {
	Of     map[int32]Fusion  // the product that an add takes unrounded
	Sums   map[int32][]int32 // the adds that take a product
	Unsure map[int32]bool    // adds that fuse or not as ptxas unrolls loops, inlines calls and removes moves
	Folded map[int32]bool    // approximate instructions on a constant, for which ptxas rounds the true value
}

// product is a multiply and its uses.
type product struct {
	sums     []int32 // the adds that could take it
	doubtful []int32 // the other values that use it, if a rewriting of the code could make them such adds
	needed   bool    // something else needs it rounded
	travels  bool    // a factor needs no register, so it fuses into other stretches too
}

type fusionFinder struct {
	*Function
	*SSA
	*Fusions
	stretch  []int32           // by instruction
	live     []bool            // by value
	constant []bool            // by value
	banked   []bool            // by value: it lies in constant memory or among a kernel's parameters, at a fixed place
	carried  map[int32]*Fusion // by value: the product that it is, or is a copy or the negative of
	products map[int32]*product
}

func (f *Function) findFusions() *Fusions {
	found := &Fusions{map[int32]Fusion{}, map[int32][]int32{}, map[int32]bool{}, map[int32]bool{}}
	matters := func(in Instruction) bool { return in.MayFuse() && in.Op != op.Mul || in.Flags.Has(isa.Approximate) }
	if slices.Contains(f.Module.Targets, "debug") || !slices.ContainsFunc(f.Code, matters) {
		return found
	}
	if f.SSA() == nil {
		for i := range f.Code {
			found.Unsure[int32(i)] = f.Code[i].isFreeSum()
		}
		return found
	}
	z := fusionFinder{Function: f, SSA: f.SSA(), Fusions: found, stretch: f.stretches(), carried: map[int32]*Fusion{}, products: map[int32]*product{}}
	z.findLive()
	z.findProducts()
	z.choose()
	z.doubt()
	return found
}

func (in *Instruction) isFreeSum() bool {
	return in.MayFuse() && in.Op != op.Mul && len(in.Operands) == 3 && len(in.Types) == 1 && in.Unknown == ""
}

// head returns the instruction whose first result a value is, or nil.
func (z *fusionFinder) head(v int32) *Instruction {
	if z.Values[v].Kind != HeadValue {
		return nil
	}
	return &z.Code[z.Values[v].Instr]
}

// IsFormal reports whether a register is a parameter or a result of the function.
func (f *Function) IsFormal(reg int32) bool {
	return reg != None && reg != f.Carry() && f.Registers[reg].Decl.Span.Start < f.BodySpan.Start && !f.Entry
}

// findLive marks the values that have an effect. Uses by the others do not count.
func (z *fusionFinder) findLive() {
	const effects = isa.SideEffect | isa.WritesMemory | isa.Calls | isa.EndsBlock
	z.live = make([]bool, len(z.Values))
	var work []int32
	for v := range int32(len(z.Values)) {
		if in := z.head(v); in != nil && (len(in.Defs) == 0 || in.Flags&effects != 0) || z.IsFormal(z.Values[v].Reg) {
			work = append(work, v)
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		if work = work[:len(work)-1]; !z.live[v] {
			z.live[v], work = true, append(work, z.Values[v].Args...)
		}
	}
}

// read returns the value in an operand that is a plain register, or None.
func (z *fusionFinder) read(v int32, operand int) int32 {
	if operands := z.head(v).Operands; operand < len(operands) && IsPlainRegister(&operands[operand]) {
		return z.Read(v, &operands[operand])
	}
	return None
}

func isLiteral(o *syntax.Operand) bool {
	return o.Kind == syntax.Int || o.Kind == syntax.Float32 || o.Kind == syntax.Float64
}

func (z *fusionFinder) isConstant(v int32, operand int) bool {
	source := z.read(v, operand)
	return isLiteral(&z.head(v).Operands[operand]) || source != None && z.constant[source]
}

// number returns the f32 or f64 in an operand, if it is written there or in a mov, and otherwise zero.
func (z *fusionFinder) number(v int32, operand int) float64 {
	o := &z.head(v).Operands[operand]
	if source := z.read(v, operand); source != None && z.constant[source] && z.head(z.Origin[source]).Op == op.Mov {
		o = &z.head(z.Origin[source]).Operands[1]
	}
	switch {
	case !isLiteral(o):
		return 0
	case o.Kind == syntax.Float64, o.Kind == syntax.Int && z.head(v).Type() == syntax.F64:
		return math.Float64frombits(o.Value)
	}
	return float64(math.Float32frombits(uint32(o.Value)))
}

func (z *fusionFinder) isBanked(v int32) bool {
	in := z.head(v)
	if in == nil || len(in.Operands) < 2 {
		return z.Values[v].Kind == SiblingValue && z.banked[z.Values[v].Args[0]]
	}
	o := &in.Operands[1]
	inBank := o.Var != nil && (o.Var.Space == syntax.Const || z.Entry && slices.Contains(z.Params, o.Var))
	if source := z.Read(v, o); source != None {
		inBank = z.banked[source]
	}
	return inBank && (in.Op.In(op.Mov, op.Neg, op.Abs) || in.Op == op.Ld && (in.Space == syntax.Const || in.Space == syntax.Param))
}

// travels reports whether the machine code can name one of a product's factors without a register.
func (z *fusionFinder) travels(v int32) bool {
	isFixed := func(operand int) bool {
		source := z.read(v, operand)
		return z.isConstant(v, operand) || source != None && z.banked[source]
	}
	in := z.head(v)
	if in.Op == op.Mul {
		return isFixed(1) || isFixed(2)
	}
	return z.Folded[z.Values[v].Instr] || in.Has(mod.Approx) && in.Has(mod.Ftz) && isFixed(1)
}

// copied returns the operand that an instruction passes on with at most its sign changed, or zero.
func (z *fusionFinder) copied(v int32) (operand int, negates bool) {
	switch in := z.head(v); {
	case in.IsCopy():
		return 1, false
	case in.Op == op.Neg && in.Type().Class() == syntax.Float && in.Type() != syntax.BF16x2:
		return 1, true
	case len(in.Operands) != 3 || in.Type().Class() != syntax.Float || in.Has(mod.Sat):
	case (in.Op == op.Mul || in.Op == op.Div && in.Flags.Has(isa.Approximate)) && math.Abs(z.number(v, 2)) == 1:
		return 1, z.number(v, 2) < 0
	case in.Op == op.Mul && math.Abs(z.number(v, 1)) == 1:
		return 2, z.number(v, 1) < 0
	}
	return 0, false
}

// isAbsOfSquare finds an abs that ptxas drops, since a square has no sign. It keeps one whose result is negated.
func (z *fusionFinder) isAbsOfSquare(v int32) bool {
	in := z.head(v)
	if in.Op != op.Abs || in.Type() != syntax.F32 || z.carried[z.read(v, 1)] == nil {
		return false
	}
	product := z.Head[z.carried[z.read(v, 1)].Product]
	mul, a, b := z.head(product), z.read(product, 1), z.read(product, 2)
	negates := func(user int32) bool {
		in := z.head(user)
		return in != nil && (in.Op == op.Neg || in.Op == op.Sub && z.read(user, 2) == v)
	}
	return mul.Op == op.Mul && mul.Type() == syntax.F32 && a != None && b != None && z.Origin[a] == z.Origin[b] &&
		(!in.Has(mod.Ftz) || mul.Has(mod.Ftz)) && !slices.ContainsFunc(z.Users[v], negates)
}

// multiplies reports whether an instruction's machine code ends in a multiply that is free to fuse.
func (z *fusionFinder) multiplies(v int32) bool {
	switch in := z.head(v); in.Op {
	case op.Mul:
		return in.MayFuse() && !in.Has(mod.Sat) && len(in.Operands) == 3
	case op.Div:
		return in.Flags.Has(isa.Approximate) && len(in.Operands) == 3 && (!in.Has(mod.Approx) || !in.Has(mod.Ftz) || math.Abs(z.number(v, 1)) != 1)
	default:
		return in.Op == op.Rcp && in.Type() == syntax.F32 && in.Has(mod.Approx) && !in.Has(mod.Ftz)
	}
}

// findProducts follows constants and products down the code, and then sorts the uses of each product.
func (z *fusionFinder) findProducts() {
	z.constant, z.banked = make([]bool, len(z.Values)), make([]bool, len(z.Values))
	for v := range int32(len(z.Values)) {
		in, i := z.head(v), z.Values[v].Instr
		z.banked[v] = z.isBanked(v)
		if in == nil || len(in.Operands) < 2 || !IsPlainRegister(&in.Operands[0]) {
			continue
		}
		if in.Flags.Has(isa.Approximate) && in.Type() == syntax.F32 && in.Op != op.Tanh && z.isConstant(v, len(in.Operands)-1) {
			z.Folded[i] = true
		}
		z.constant[v] = z.Folded[i] || in.Op.In(op.Mov, op.Cvt, op.Neg, op.Abs, op.Add, op.Sub, op.Mul, op.Fma)
		for k := 1; k < len(in.Operands); k++ {
			z.constant[v] = z.constant[v] && z.isConstant(v, k)
		}
		if operand, negates := z.copied(v); operand > 0 {
			from := z.carried[z.read(v, operand)]
			if from != nil && (in.Op == op.Mov || in.Type() == z.Code[from.Product].Type() && (!in.Has(mod.Ftz) || z.Code[from.Product].Has(mod.Ftz))) {
				z.carried[v] = &Fusion{Product: from.Product, Negated: from.Negated != negates}
			}
		} else if z.isAbsOfSquare(v) {
			z.carried[v] = &Fusion{Product: z.carried[z.read(v, 1)].Product}
		} else if !z.constant[v] && z.multiplies(v) {
			z.carried[v], z.products[i] = &Fusion{Product: i}, &product{travels: z.travels(v)}
		}
	}
	for v, carried := range z.carried {
		p := z.products[carried.Product]
		p.needed = p.needed || z.IsFormal(z.Values[v].Reg)
		for _, user := range z.Users[v] {
			if next := z.carried[user]; z.live[user] && (next == nil || next.Product != carried.Product) {
				z.addUse(carried.Product, user)
			}
		}
	}
}

func (z *fusionFinder) addUse(mul, user int32) {
	p, from, in, i := z.products[mul], &z.Code[mul], z.head(user), z.Values[user].Instr
	apart := in != nil && !p.travels && z.stretch[i] != z.stretch[mul]
	switch {
	case z.Values[user].Kind == PhiValue, in != nil && in.Op == op.Mov:
		p.doubtful = append(p.doubtful, user)
	case in == nil || !in.isFreeSum() || in.Type() != from.Type() || in.Has(mod.Ftz) != from.Has(mod.Ftz):
		p.needed = true
	case apart && z.Graph.Blocks[z.Values[user].Block].Loop != z.Graph.Blocks[z.Graph.BlockOf[mul]].Loop:
		p.doubtful = append(p.doubtful, user)
	case apart:
		p.needed = true
	default:
		first, second := z.carried[z.read(user, 1)], z.carried[z.read(user, 2)]
		p.needed = p.needed || first != nil && second != nil && first.Product == second.Product
		p.sums = append(p.sums, i)
	}
}

// choose fuses first the products that have one use. Then each add in turn takes, of its products that no fused
// add has needed rounded, the one with fewer uses. The first operand wins a tie.
func (z *fusionFinder) choose() {
	for _, mostUses := range []int{1, len(z.Code)} {
		for v := range int32(len(z.Values)) {
			i := z.Values[v].Instr
			if _, done := z.Of[i]; done || z.head(v) == nil || !z.live[v] || !z.Code[i].isFreeSum() {
				continue
			}
			var best, other *product
			for operand := 1; operand <= 2; operand++ {
				carried := z.carried[z.read(v, operand)]
				if carried == nil {
					continue
				}
				p := z.products[carried.Product]
				if p.needed || p.doubtful != nil || len(p.sums) > mostUses || best != nil && len(best.sums) <= len(p.sums) {
					other = p
				} else {
					best, other, z.Of[i] = p, cmp.Or(best, other), Fusion{carried.Product, operand, carried.Negated}
				}
			}
			if best != nil {
				z.Sums[z.Of[i].Product] = append(z.Sums[z.Of[i].Product], i)
			}
			if best != nil && other != nil {
				other.needed = true
			}
		}
	}
}

// doubt marks the adds that a product could reach in one stretch, were the code rewritten.
func (z *fusionFinder) doubt() {
	var work []int32
	for _, p := range z.products {
		if p.needed || p.doubtful == nil {
			continue
		}
		work = append(work, p.doubtful...)
		for _, sum := range p.sums {
			z.Unsure[sum] = true
		}
	}
	for seen := map[int32]bool{}; len(work) > 0; work = work[1:] {
		v := work[0]
		if in := z.head(v); in != nil && in.isFreeSum() {
			z.Unsure[z.Values[v].Instr] = true
		} else if !seen[v] && (in == nil || in.Op.In(op.Mov, op.Neg)) {
			seen[v], work = true, append(work, z.Users[v]...)
		}
	}
}
