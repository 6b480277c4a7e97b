package guess

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
)

func (f *frame) call(in *ir.Instruction) {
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
		f.enter(site, callee)
	case site.Target.Kind == syntax.Reg:
		f.pointerCalls[f.function.Code[f.ssa.Values[f.head].Instr].Instruction] = true
		// Any function of the right shape may be the target.
		for _, candidate := range f.module.Functions {
			f.visited++
			if f.visited < extraVisits && candidate.HasBody && !candidate.Entry && len(candidate.Params) == len(site.Args) {
				f.enter(site, candidate)
			}
		}
	case callee != nil:
		f.external(site, callee.Name)
	default:
		f.external(site, site.Target.Name)
	}
}

func (f *frame) enter(site syntax.CallSite, callee *syntax.Function) {
	if f.active[callee] || len(f.active) > maxCallDepth || f.visited+len(callee.Code) > extraVisits {
		return
	}
	f.visited += len(callee.Code) + 1
	inner := f.newFrame(callee)
	inner.guards[0] = f.guardsHere()
	for i, param := range callee.Params[:min(len(callee.Params), len(site.Args))] {
		if arg := &site.Args[i]; arg.Kind == syntax.Symbol && param.Space != syntax.RegSpace {
			inner.locals[param] = f.region(arg.Var)
		} else if reg := inner.registerOf(param); reg != ir.None {
			inner.known[reg] = new(f.argument(arg))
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
		if reg := inner.registerOf(result); reg != ir.None && inner.returned[reg] != nil {
			f.result(&site.Returns[i], *inner.returned[reg])
		}
	}
}

// registerOf returns the register of a .reg parameter, or ir.None.
func (f *frame) registerOf(param *syntax.Variable) int {
	all := f.function.Registers
	formals := all[:min(len(all), len(f.function.Params)+len(f.function.Returns))]
	return slices.IndexFunc(formals, func(r syntax.Register) bool { return r.Decl == param })
}

// argument returns a call's argument, whether it is passed in a register or in a .param variable.
func (f *frame) argument(o *syntax.Operand) value {
	if o.Kind == syntax.Symbol && o.Var.Space == syntax.Param {
		return f.region(o.Var).load(0, o.Var.Size(), true)
	}
	return f.read(o)
}

func (f *frame) result(o *syntax.Operand, v value) {
	if o.Kind == syntax.Symbol {
		f.region(o.Var).store(0, o.Var.Size(), v)
	}
	f.write(o, v)
}
