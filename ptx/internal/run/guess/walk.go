package guess

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
	"github.com/warpglass/warpglass/ptx/internal/launch"
)

// The walk visits a kernel's instructions once, in reverse postorder, entering the functions that it calls.
// Values that meet in a register or a stack slot are merged, which stands in for loops and branches.

const (
	maxCallDepth = 24
	// extraVisits is how many instructions of called functions a walk may visit.
	extraVisits = 200_000
)

type walker struct {
	*facts
	infos  []isa.Info
	active map[*syntax.Function]bool
}

// frame is one call of a function.
type frame struct {
	*walker
	function  *syntax.Function
	registers []register
	locals    map[*syntax.Variable]*region
	block     int // being visited
}

type register struct {
	value
	written bool
	block   int  // of the latest write
	counts  bool // a loop changes it
}

// gather walks a kernel. Traced, if not nil, is an OptiX program that its trace calls must run.
func gather(m *syntax.Module, kernel, traced *syntax.Function) *facts {
	f := &facts{module: m, kernel: kernel, program: kernel, traced: traced, address: launch.AddressType(m), regions: map[*syntax.Variable]*region{}}
	for _, param := range kernel.Params {
		r := &region{variable: param, supplied: true}
		if f.regions[param] = r; param.Pointer && param.PointerSpace != syntax.Shared && isScalar(param) {
			r.cell(0, param.Size()).pointee()
		}
	}
	w := &walker{facts: f, infos: isa.DescribeAll(m), active: map[*syntax.Function]bool{}}
	f.instructions = len(w.infos)
	w.newFrame(kernel).run()
	if f.optix = f.optix || isOptiXProgram(m, kernel); f.traces {
		for _, program := range f.tracePrograms() {
			if program != nil {
				f.program = program
				w.newFrame(program).run()
			}
		}
	}
	f.dynamicShared = f.dynamicShared || f.bareShared && !f.namesShared && !slices.ContainsFunc(kernel.Params, isSharedPointer)
	return f
}

func isSharedPointer(v *syntax.Variable) bool { return v.Pointer && v.PointerSpace == syntax.Shared }

func isScalar(v *syntax.Variable) bool {
	return len(v.Dims) == 0 && v.Vector == 0 && v.Size() > 0 && v.Size() <= 8
}

func (w *walker) newFrame(f *syntax.Function) *frame {
	return &frame{walker: w, function: f, registers: make([]register, len(f.Registers)), locals: map[*syntax.Variable]*region{}}
}

func (f *frame) run() {
	f.active[f.function] = true
	defer delete(f.active, f.function)
	g := ir.NewModule(f.module).Graph(f.function)
	f.findCounters(g)
	for _, b := range g.Order {
		f.block = int(b)
		for i := g.Blocks[b].Start; i < g.Blocks[b].End; i++ {
			f.instruction(&f.function.Code[i])
		}
	}
}

// findCounters marks the registers that are written both before a loop and inside it.
func (f *frame) findCounters(g *cfg.Graph) {
	firstWrite := map[int32]*cfg.Block{}
	for _, b := range g.Order {
		block := &g.Blocks[b]
		for i := block.Start; i < block.End; i++ {
			in := &f.function.Code[i]
			f.infos[in.ID].EachRegister(in, func(o *syntax.Operand, access isa.Access) {
				if first := firstWrite[o.Reg]; access&isa.Write != 0 && first == nil {
					firstWrite[o.Reg] = block
				} else if access&isa.Write != 0 && block.Loop != cfg.None && block.Loop != first.Loop {
					f.registers[o.Reg].counts = true
				}
			})
		}
	}
}

func (f *frame) read(o *syntax.Operand) value {
	switch {
	case o.UsesRegister():
		v := f.registers[o.Reg].value
		if !f.registers[o.Reg].written {
			v = unknown
		}
		if o.Value != 0 {
			v = sum(v, value{constant: int64(o.Value)})
		}
		return v
	case o.Kind == syntax.Int || o.Kind == syntax.Address && o.Base == syntax.Int:
		return value{constant: int64(o.Value)}
	case o.Kind == syntax.Special:
		return f.special(o)
	case o.Var != nil:
		return value{place: f.region(o.Var), constant: int64(o.Value)}
	}
	v := unknown
	for i := range o.Items {
		item := f.read(&o.Items[i])
		typ, typed := item.typ, item.typed
		if v = mix(v, item); typed {
			v.typ, v.typed = typ, true
		}
	}
	return v
}

func (f *frame) special(o *syntax.Operand) value {
	v, axis := unknown, strings.Index("xyz", o.Selector)
	switch {
	case (o.Name == "%tid" || o.Name == "%ctaid") && axis >= 0:
		if o.Name == "%ctaid" {
			axis += 3
		}
		v.axes, v.slopes[axis] = 1<<axis, 1
		f.axes |= v.axes
	case o.Name == "%ntid":
		f.readsNTID = true
	case o.Name == "%laneid":
		v.axes, f.readsLane = 1, true
	case o.Name == "%envreg1" || o.Name == "%envreg2":
		f.cooperative = true
	case strings.Contains(o.Name, "cluster"):
		f.clustered = true
	}
	return v
}

func (f *frame) write(in *syntax.Instruction, o *syntax.Operand, v value) {
	for i := range o.Items {
		f.write(in, &o.Items[i], v)
	}
	if o.Kind != syntax.Reg {
		return
	}
	r := &f.registers[o.Reg]
	if r.written && (r.block != f.block || in.Guard != nil || o.Selector != "") {
		v = either(r.value, v)
	}
	if r.counts {
		v.varies, v.counter = true, true
	}
	r.value, r.written, r.block = v, true, f.block
}

func (f *frame) instruction(in *syntax.Instruction) {
	info := f.infos[in.ID]
	if in.Op == "mbarrier" && in.Has("expect_tx") && len(in.Operands) > 1 {
		f.expectBytes(in)
	}
	switch {
	case len(in.Operands) == 0:
	case in.Op == "brx":
		markCells(f.read(&in.Operands[0]).inputs, tested)
	case in.Op == "call":
		f.call(in)
	case info.Category == isa.Texture && len(in.Operands) > 1:
		f.sample(in)
	case info.Flags.Has(isa.ReadsMemory|isa.WritesMemory) && f.access(in, info):
	case info.Access(in, 0)&isa.Write != 0:
		f.compute(in, info)
	}
}

func (f *frame) compute(in *syntax.Instruction, info isa.Info) {
	dst := &in.Operands[0]
	var args [4]value
	count := min(len(in.Operands)-1, len(args))
	for i := range count {
		args[i] = f.read(&in.Operands[i+1])
	}
	f.noteTypes(in, info, args[:count])
	if in.Op == "mov" && dst.Kind == syntax.Vector && len(dst.Items) > 0 {
		size := int64(max(in.Type().Bytes()/len(dst.Items), 1))
		for i := range dst.Items {
			f.write(in, &dst.Items[i], part(args[0], int64(i)*size, size))
		}
		return
	}
	v := mix(args[:count]...)
	if in.Op == "mov" || in.Op == "shfl" {
		v = args[0]
	} else if in.Op == "selp" {
		v = either(args[0], args[1])
	} else if !hasFloat(in.Mnemonic) {
		v = f.integer(in, args[0], args[1], args[2])
	} else if in.Op == "setp" || in.Op == "min" || in.Op == "max" || in.Op == "abs" {
		v.mark(ordered)
	}
	if t, ok := floatType(in.Type()); ok {
		v.typ, v.typed = t, true
	}
	f.write(in, dst, v)
}

func (f *frame) integer(in *syntax.Instruction, a, b, c value) value {
	switch in.Op {
	case "cvt":
		if len(in.Types) == 2 && in.Types[0].Bits() < in.Types[1].Bits() && a.is != nil {
			return part(a, 0, int64(in.Types[0].Bytes()))
		}
		if len(in.Types) == 2 && in.Types[0].Bytes() < f.address.Size() && in.Types[1].Bytes() == f.address.Size() {
			a.terms = nil // arithmetic on an address's low bits does not make a number of its pointer
		}
		return a
	case "cvta":
		return f.convertAddress(in, a)
	case "add":
		return f.add(a, b)
	case "sub":
		v := sum(a, mix(b))
		if b.isConstant() {
			v = sum(a, value{constant: -b.constant})
		}
		return v
	case "mul", "mul24":
		if !in.Has("hi") {
			return product(a, b)
		}
	case "mad", "mad24":
		return f.add(product(a, b), c)
	case "shl", "shr":
		return shifted(in, a, b)
	case "or":
		// Compilers write an addition as or when they know that no bits meet.
		return f.add(a, b)
	case "and":
		return masked(a, b)
	case "div", "rem":
		if b.mark(stride | number); a.axes != 0 {
			b.mark(divides)
		} else if b.isConstant() {
			a.dividedBy(b.constant)
		}
	case "setp", "set", "min", "max":
		compared(in, a, b)
		compared(in, b, a)
		if in.Op[0] == 'm' {
			return either(a, b)
		}
		return unknown
	}
	return mix(a, b, c)
}

func (f *frame) convertAddress(in *syntax.Instruction, a value) value {
	if a.place != nil || in.Space() != syntax.Global {
		return a
	}
	if base := a.base(int64(f.address.Size())); base != nil {
		base.pointee()
	}
	return a
}

func (f *frame) add(a, b value) value {
	for _, pair := range [2][2]*value{{&a, &b}, {&b, &a}} {
		if pair[0].counter && pair[1].is != nil && !pair[1].counter {
			pair[1].is.roles |= steps
		}
	}
	v := sum(a, b)
	for axis := range f.blockHint {
		perThread, perBlock := int64(v.slopes[axis]), int64(v.slopes[axis+3])
		if perThread > 0 && perBlock > perThread && perBlock%perThread == 0 && f.blockHint[axis] == 0 {
			f.blockHint[axis] = perBlock / perThread
		}
	}
	return v
}

func shifted(in *syntax.Instruction, a, by value) value {
	if by.isConstant() && in.Op == "shl" {
		return scaled(a, 1<<(by.constant&63))
	}
	if by.isConstant() && a.is != nil && by.constant > 0 && by.constant*2 == a.is.size*8 && a.is.size == 8 {
		return part(a, 4, 4)
	}
	if by.isConstant() {
		a.dividedBy(1 << (by.constant & 31))
	}
	markCells(by.terms, shift)
	markCells(a.terms, number)
	return mix(a)
}

func masked(a, mask value) value {
	if mask.isConstant() && (mask.constant < 0 || a.is != nil && mask.constant == 1<<(8*a.is.size)-1) {
		return a // aligned, or a small integer widened
	}
	return mix(a, mask)
}

// compared notes what the comparison of a with other says of the inputs in a.
func compared(in *syntax.Instruction, a, other value) {
	equality := in.OneOf("eq", "ne") != ""
	switch {
	case other.isIndex() && a.axes == 0 && !a.counter && len(other.terms) == 0, other.axes != 0 && a.axes == 0:
		for _, c := range a.inputs {
			if c.roles |= limit; !other.counter || c.axes == 0 {
				c.axes |= other.axes
			}
			c.span = max(c.span, int64(other.slopes[3]))
		}
	case equality:
		if a.is != nil {
			a.is.roles |= tested
		}
		if len(a.inputs) == 1 && other.isConstant() && other.constant < 16 {
			a.inputs[0].testedWith = max(a.inputs[0].testedWith, other.constant)
		}
	default:
		if a.mark(ordered); a.isIndex() && !other.isIndex() && len(other.inputs) > 0 {
			markCells(a.terms, start)
		}
	}
}

func hasFloat(m *syntax.Mnemonic) bool {
	for _, t := range m.Types {
		if t.Class() == syntax.Float {
			return true
		}
	}
	return false
}

func floatType(t syntax.Type) (launch.Type, bool) {
	switch t {
	case syntax.F16, syntax.F16x2:
		return launch.F16, true
	case syntax.BF16, syntax.BF16x2:
		return launch.BF16, true
	case syntax.F32, syntax.F32x2, syntax.TF32:
		return launch.F32, true
	}
	return launch.F64, t == syntax.F64
}

// noteTypes learns the types of inputs that were loaded as mere bits from what is done to them.
func (f *frame) noteTypes(in *syntax.Instruction, info isa.Info, args []value) {
	source := in.Type()
	if len(in.Types) > 1 {
		source = in.Types[1]
	}
	t, isFloat := floatType(source)
	f.floats = f.floats || isFloat
	if info.Category == isa.Tensor && isFloat {
		f.matrix, f.matrixType = true, t
	}
	f.shuffles = f.shuffles || in.Op == "shfl"
	f.warpGroups = f.warpGroups || in.Op == "wgmma"
	f.clustered = f.clustered || in.Op == "mapa"
	for i := range args {
		if c := args[i].is; c != nil && isFloat && !c.typed && c.size >= int64(t.Size()) {
			c.typ, c.typed = t, true
		}
	}
}

func (f *frame) call(in *syntax.Instruction) {
	site := in.CallSite()
	if site.Target == nil {
		return
	}
	callee := site.Target.Func
	if callee != nil && callee.Definition != nil {
		callee = callee.Definition
	}
	switch {
	case callee != nil && callee.HasBody:
		f.enter(in, site, callee)
	case site.Target.Kind == syntax.Reg:
		// Any function of the right shape may be the target.
		for _, candidate := range f.module.Functions {
			if f.visited++; f.visited < extraVisits && candidate.HasBody && !candidate.Entry && len(candidate.Params) == len(site.Args) {
				f.enter(in, site, candidate)
			}
		}
	case callee != nil:
		f.external(in, site, callee.Name)
	default:
		f.external(in, site, site.Target.Name)
	}
}

func (f *frame) enter(in *syntax.Instruction, site syntax.CallSite, callee *syntax.Function) {
	if f.active[callee] || len(f.active) > maxCallDepth || f.visited+len(callee.Code) > extraVisits {
		return
	}
	f.visited += len(callee.Code) + 1
	inner := f.newFrame(callee)
	for i, param := range callee.Params[:min(len(callee.Params), len(site.Args))] {
		if arg := &site.Args[i]; arg.Kind == syntax.Symbol && param.Space != syntax.RegSpace {
			inner.locals[param] = f.region(arg.Var)
		} else if r := inner.registerOf(param); r != nil {
			r.value, r.written = f.argument(arg), true
		} else {
			inner.region(param).store(0, param.Size(), f.read(arg))
		}
	}
	results := callee.Returns[:min(len(callee.Returns), len(site.Returns))]
	for i, result := range results {
		if out := &site.Returns[i]; out.Kind == syntax.Symbol {
			inner.locals[result] = f.region(out.Var)
		}
	}
	inner.run()
	for i, result := range results {
		if r := inner.registerOf(result); r != nil {
			f.result(in, &site.Returns[i], r.value)
		}
	}
}

// registerOf returns the register of a .reg parameter, or nil.
func (f *frame) registerOf(param *syntax.Variable) *register {
	all := f.function.Registers
	for i := range all[:min(len(all), len(f.function.Params)+len(f.function.Returns))] {
		if all[i].Decl == param {
			return &f.registers[i]
		}
	}
	return nil
}

// argument returns a call's argument, whether it is passed in a register or in a .param variable.
func (f *frame) argument(o *syntax.Operand) value {
	if o.Kind == syntax.Symbol && o.Var.Space == syntax.Param {
		return f.region(o.Var).load(0, o.Var.Size(), true)
	}
	return f.read(o)
}

func (f *frame) result(in *syntax.Instruction, o *syntax.Operand, v value) {
	if o.Kind == syntax.Symbol {
		f.region(o.Var).store(0, o.Var.Size(), v)
	}
	f.write(in, o, v)
}
