package annotate

// A verdict on a branch is read from the lanes' patterns. Each varying value remembers what first made it vary,
// so the reason is a walk back to threadIdx, or to the load, atomic or call that gave the lanes their own data.

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/explain"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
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

// branches describes every reachable conditional branch, return and exit, in source order.
func (d describer) branches() (branches []Branch) {
	for block := range int32(len(d.Graph.Blocks)) {
		b := &d.Graph.Blocks[block]
		if b.End == b.Start || !b.Reachable || !d.IsBranch(d.Head[b.End-1]) {
			continue
		}
		head := d.Head[b.End-1]
		branch := Branch{Line: d.line(b.End - 1), Block: int(block), Condition: d.cuda.Condition(head), Verdict: "uniform: every lane of a warp goes the same way"}
		if d.Code[b.End-1].Op != op.Brx {
			branch.Otherwise = d.cuda.Otherwise(head)
		}
		if d.Certain().Uniform(head) && !d.Shape.Assumed {
			branch.Verdict += " in a block of " + d.shape()
		} else if !d.Certain().Uniform(head) {
			branch.Divergent, branch.Why = true, d.chain(head)
			branch.Verdict = "can diverge: " + branch.Why[len(branch.Why)-1].Text
			if d.Shape.Assumed && d.Likely().Uniform(head) {
				branch.Verdict += "; it is uniform if the block is " + d.shape()
			}
			if b.Rejoin != ir.None && d.Graph.Blocks[b.Rejoin].Start < int32(len(d.Code)) && len(b.Succs) > 1 && !d.ReturnsEarly(block) {
				branch.RejoinLine = d.line(d.Graph.Blocks[b.Rejoin].Start)
			}
		}
		branches = append(branches, branch)
	}
	return branches
}

func (d describer) chain(branch int32) []Step {
	l := d.Certain()
	source := l.Source(branch)
	var steps []Step
	for v, hops := l.Cause[branch], 0; v != ir.None && v != source && hops < 4*maxChain && len(steps) < maxChain-1; v, hops = l.Cause[v], hops+1 {
		switch val := &d.Values[v]; {
		case d.IsBranch(v):
			steps = append(steps, Step{d.line(val.Instr), "lanes went different ways here, and so hold different values"})
		case val.Kind == ir.HeadValue && val.Reg != ir.None && d.Origin[v] == v && d.cuda.Note(v) != "":
			steps = append(steps, Step{d.line(val.Instr), d.cuda.Assignment(v)})
		}
	}
	line := d.Module.Source.Line(d.NameSpan.Start)
	if i := d.Values[source].Instr; i != ir.None {
		line = d.line(i)
	}
	return append(steps, Step{line, d.describeSource(source)})
}

func (d describer) describeSource(v int32) string {
	val := &d.Values[v]
	if val.Instr == ir.None {
		return d.cuda.RegisterName(val.Reg) + " may differ between lanes"
	}
	in := &d.Code[val.Instr]
	special := slices.IndexFunc(in.Operands, func(o syntax.Operand) bool { return o.Kind == syntax.Special })
	switch {
	case special >= 0 && in.Operands[special].Name == "%laneid":
		return "each lane has its own number (%laneid)"
	case special >= 0:
		return explain.CUDAName(in.Operands[special].Name, in.Operands[special].Selector) + " differs between lanes"
	case in.Root == op.Mbarrier:
		return "each lane's wait can end at its own time"
	case in.Flags.Has(isa.Atomic):
		return "an atomic operation gives each lane its own answer"
	case in.Flags.Has(isa.Calls):
		if call, text := d.cuda.RuntimeCall(val.Instr); text != "" {
			return "each lane gets its own result from " + call.Name
		}
		return "a call may give each lane its own result"
	case in.Space == syntax.Param && !slices.ContainsFunc(val.Args, func(arg int32) bool { return !d.Certain().Uniform(arg) }):
		return "a function's arguments and results may differ between lanes"
	case d.cuda.Element(v) != "":
		return "each lane loads its own " + d.cuda.Element(v)
	case in.Flags.Has(isa.ReadsMemory):
		return "each lane loads its own data"
	}
	name, _, _ := strings.Cut(in.Text, ".")
	return name + " may give each lane its own result"
}
