package analysis

// A verdict on a branch is read from the lanes' patterns. Each varying value remembers what first made it vary,
// so the reason is a walk back to threadIdx, or to the load, atomic or call that gave the lanes their own data.

import (
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/explain"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// Branch says whether the lanes of a warp can go different ways at a line.
type Branch struct {
	Line      int    `json:"line"`
	Block     int    `json:"block"`
	Condition string `json:"condition"`           // under which the branch is taken; for brx.idx, its index
	Otherwise string `json:"otherwise,omitempty"` // under which it is not
	Divergent bool   `json:"divergent"`
	Verdict   string `json:"verdict"`
	Why       []Step `json:"why,omitempty"` // from the branch back to what varies
	// RejoinLine is where the lanes meet again, or zero if some of them return first.
	RejoinLine int `json:"rejoinLine,omitempty"`
}

// Step is one link in the chain from a divergent branch back to its cause.
type Step struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// maxChain is the most steps shown; the source of the variation is always the last.
const maxChain = 8

// Branches describes every reachable conditional branch, return and exit, in source order.
func (f *Function) Branches() []Branch {
	if f.live == nil {
		return nil
	}
	var branches []Branch
	l, e := f.certain(), f.expressions()
	for block := range int32(len(f.graph.Blocks)) {
		b := &f.graph.Blocks[block]
		if b.End == b.Start || !b.Reachable || !f.isBranch(f.head[b.End-1]) {
			continue
		}
		head := f.head[b.End-1]
		branch := Branch{Line: f.line(b.End - 1), Block: int(block), Condition: e.text(e.full[head]), Verdict: "uniform: every lane of a warp goes the same way"}
		if f.code[b.End-1].Op != "brx" {
			branch.Otherwise = e.text(negate(e.full[head]))
		}
		if l.of[head].uniform() && !f.shape.assumed {
			branch.Verdict += " in a block of " + f.shape.String()
		} else if !l.of[head].uniform() {
			branch.Divergent, branch.Why = true, l.chain(head)
			branch.Verdict = "can diverge: " + branch.Why[len(branch.Why)-1].Text
			if f.shape.assumed && f.likely().of[head].uniform() {
				branch.Verdict += "; it is uniform if the block is " + f.shape.String()
			}
			if b.Rejoin != none && f.graph.Blocks[b.Rejoin].Start < int32(len(f.code)) && len(b.Succs) > 1 && !f.returnsEarly(block) {
				branch.RejoinLine = f.line(f.graph.Blocks[b.Rejoin].Start)
			}
		}
		branches = append(branches, branch)
	}
	return branches
}

// source follows causes to their end, remembering the answers (plus one) so that long chains are walked once.
func (l *lanes) source(v int32) int32 {
	memo := l.sources
	var path []int32
	for memo[v] == 0 {
		memo[v] = v + 1
		if path = append(path, v); l.cause[v] != none {
			v = l.cause[v]
		}
	}
	for _, visited := range path {
		memo[visited] = memo[v]
	}
	return memo[v] - 1
}

func (l *lanes) chain(branch int32) []Step {
	e, source := l.expressions(), l.source(branch)
	var steps []Step
	for v, hops := l.cause[branch], 0; v != none && v != source && hops < 4*maxChain && len(steps) < maxChain-1; v, hops = l.cause[v], hops+1 {
		switch val := &l.values[v]; {
		case l.isBranch(v):
			steps = append(steps, Step{l.line(val.instr), "lanes went different ways here, and so hold different values"})
		case val.kind == headValue && val.reg != none && l.origin[v] == v && e.note(v) != "":
			steps = append(steps, Step{l.line(val.instr), e.assignment(v)})
		}
	}
	line := l.module.Source.Line(l.fn.NameSpan.Start)
	if i := l.values[source].instr; i != none {
		line = l.line(i)
	}
	return append(steps, Step{line, l.describeSource(source)})
}

func (l *lanes) describeSource(v int32) string {
	val := &l.values[v]
	if val.instr == none {
		return l.expressions().registerName(val.reg) + " may differ between lanes"
	}
	in, flags := &l.code[val.instr], l.info(val.instr).Flags
	special := slices.IndexFunc(in.Operands, func(o syntax.Operand) bool { return o.Kind == syntax.Special })
	switch {
	case special >= 0 && in.Operands[special].Name == "%laneid":
		return "each lane has its own number (%laneid)"
	case special >= 0:
		return explain.CUDAName(in.Operands[special].Name, in.Operands[special].Selector) + " differs between lanes"
	case in.Op == "mbarrier":
		return "each lane's wait can end at its own time"
	case flags.Has(isa.Atomic):
		return "an atomic operation gives each lane its own answer"
	case flags.Has(isa.Calls):
		if call, text := l.expressions().runtimeCall(val.instr); text != "" {
			return "each lane gets its own result from " + call.Name
		}
		return "a call may give each lane its own result"
	case in.Space() == syntax.Param && !slices.ContainsFunc(val.args, func(arg int32) bool { return !l.of[arg].uniform() }):
		return "a function's arguments and results may differ between lanes"
	case l.expressions().places[v] != nil:
		return "each lane loads its own " + l.expressions().text(l.expressions().places[v])
	case flags.Has(isa.ReadsMemory):
		return "each lane loads its own data"
	}
	return fmt.Sprintf("%s may give each lane its own result", in.Op)
}
