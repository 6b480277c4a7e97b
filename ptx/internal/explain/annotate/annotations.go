package annotate

// Annotations gather the analyses into plain data that the page, the terminal and the report all show.
// Lines are those of the file as given. Notes are split into layers here, so that no viewer needs to know PTX.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/analysis"
	"github.com/warpglass/warpglass/ptx/internal/explain"
	"github.com/warpglass/warpglass/ptx/internal/explain/optix"
	"github.com/warpglass/warpglass/ptx/internal/explain/pseudocode"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/text/names"
)

// Annotations is what can be said about one function without running it.
type Annotations struct {
	Name      string `json:"name"`
	Title     string `json:"title"` // demangled
	FirstLine int    `json:"firstLine"`
	LastLine  int    `json:"lastLine"`
	Kind      string `json:"kind"`              // in words: a kernel, a device function, or which OptiX program
	Skipped   string `json:"skipped,omitempty"` // why most fields are empty
	// Shape is the block that accesses were judged for, and ShapeSource where it came from, or "assumed".
	Shape       string `json:"shape"`
	ShapeSource string `json:"shapeSource"`

	Parameters   []Parameter              `json:"parameters"`
	Notes        []Note                   `json:"notes"`
	Branches     []Branch                 `json:"branches"`
	Loops        []pseudocode.Loop        `json:"loops"`
	Accesses     []Access                 `json:"accesses"`
	Idioms       []Idiom                  `json:"idioms"`
	Advice       []Advice                 `json:"advice"`
	Pressure     Pressure                 `json:"pressure"`
	Mix          []Share                  `json:"mix"`
	Blocks       []Block                  `json:"blocks"`
	Calls        []Call                   `json:"calls"`
	RuntimeCalls []pseudocode.RuntimeCall `json:"runtimeCalls"`
	// OptiXVariables are those of the function's module, for OptiX 6 and earlier.
	OptiXVariables []optix.Variable `json:"optixVariables"`
}

// Parameter is one of the function's parameters.
type Parameter struct {
	Name  string `json:"name"`  // as Options.Renames knows it
	Shown string `json:"shown"` // as the notes call it
	Type  string `json:"type"`
	Line  int    `json:"line"`
}

// Block is a block of the graph with its instruction mix.
type Block struct {
	FirstLine int     `json:"firstLine"`
	LastLine  int     `json:"lastLine"`
	Mix       []Share `json:"mix"`
}

// Share is how many instructions belong to one category.
type Share struct {
	Category string `json:"category"`
	Count    int    `json:"count"`
}

// Pressure is the number of 32-bit registers that hold a value still needed, predicates apart.
type Pressure struct {
	Peak     int `json:"peak"`
	PeakLine int `json:"peakLine"`
}

// Call is an edge of the call graph.
type Call struct {
	Caller    string `json:"caller"`
	Callee    string `json:"callee"` // empty for a call through a pointer that may reach anything
	Title     string `json:"title"`  // the callee, demangled
	Line      int    `json:"line"`   // of the first such call
	Sites     int    `json:"sites"`
	Depth     int    `json:"depth"` // zero for the calls of the function asked about
	Indirect  bool   `json:"indirect,omitempty"`
	External  bool   `json:"external,omitempty"` // the callee has no body in the module
	Recursive bool   `json:"recursive,omitempty"`
	More      bool   `json:"more,omitempty"` // the callee's own calls are left out; its annotations have them
}

// describer puts the facts about one function into words.
type describer struct {
	*analysis.Function
	cuda *pseudocode.Expressions // nil if the function is too large
}

func (d describer) annotate(fn *syntax.Function, renames explain.Renames) *Annotations {
	text := d.Module.Source
	a := &Annotations{
		Name: fn.Name, Title: names.Short(fn.Name), FirstLine: text.Line(fn.Span.Start), LastLine: text.Line(max(fn.Span.End-1, 0)),
		Kind: cmp.Or(optix.ProgramKind(d.Module, fn), explain.Function(fn).Text), Shape: d.shape(), ShapeSource: d.shapeSource(),
		Mix: mixOf(d.Code), Loops: d.loops(),
	}
	for k, param := range fn.Params {
		name, typ := pseudocode.ParameterName(param, k), param.Type.String()
		if len(param.Dims) > 0 {
			typ = fmt.Sprintf("%d bytes", param.Size())
		} else if param.Pointer {
			typ = explain.Pointer(param)
		}
		a.Parameters = append(a.Parameters, Parameter{name, renames.Name(name), typ, text.Line(param.NameSpan.Start)})
	}
	for _, c := range d.Module.CallGraph(fn) {
		title, line := cmp.Or(names.Short(c.Callee), "a function pointer"), text.Line(c.Caller.Code[c.Instr].Span.Start)
		a.Calls = append(a.Calls, Call{c.Caller.Name, c.Callee, title, line, c.Sites, c.Depth, c.Indirect, c.Callee != "" && c.Body == nil, c.Recursive, c.More})
	}
	if d.cuda == nil {
		a.Skipped = fmt.Sprintf("This function is too large to analyse: the limits are %d instructions, loops %d deep, and %d for its blocks times the registers that pass between them.", ir.MaxInstructions, ir.MaxLoopDepth, ir.MaxLivenessBits)
		return a
	}
	for _, b := range d.Graph.Blocks {
		if b.End > b.Start {
			a.Blocks = append(a.Blocks, Block{d.line(b.Start), d.line(b.End - 1), mixOf(d.Code[b.Start:b.End])})
		}
	}
	a.Branches, a.Idioms, a.Advice, a.Accesses = d.branches(), d.idioms(), d.advice(), d.accesses()
	d.addNotes(a)
	return a
}

func (d describer) shape() string {
	text := fmt.Sprintf("%d×%d×%d", d.Shape.Size[0], d.Shape.Size[1], d.Shape.Size[2])
	return strings.TrimSuffix(strings.TrimSuffix(text, "×1"), "×1")
}

func (d describer) shapeSource() string {
	switch {
	case d.Shape.Assumed:
		return "assumed"
	case d.Shape.Required:
		return "from .reqntid"
	}
	return "from the launch"
}

// mixOf counts instructions by category, largest first. A loop's body counts once.
func mixOf(code []ir.Instruction) (shares []Share) {
	for i := range code {
		if code[i].Span.Start == code[i].Span.End { // made up to complete a fragment
			continue
		}
		category := string(code[i].Category)
		at := slices.IndexFunc(shares, func(s Share) bool { return s.Category == category })
		if at < 0 {
			at, shares = len(shares), append(shares, Share{Category: category})
		}
		shares[at].Count++
	}
	slices.SortStableFunc(shares, func(a, b Share) int { return cmp.Compare(b.Count, a.Count) })
	return shares
}

func (d describer) loops() []pseudocode.Loop {
	loops := make([]pseudocode.Loop, len(d.Graph.Loops))
	for k, loop := range d.Graph.Loops {
		if d.cuda != nil {
			loops[k] = d.cuda.Loop(int32(k))
		}
		loops[k].Line = d.firstLine(d.Graph.Blocks[loop.Header].Start, true)
	}
	return loops
}

func (d describer) line(i int32) int { return d.Module.Source.Line(d.Code[i].Span.Start) }

// firstLine returns an instruction's line, or with labelled that of a label on it.
func (d describer) firstLine(i int32, labelled bool) int {
	at, found := slices.BinarySearchFunc(d.Statements, i, func(s syntax.Statement, i int32) int { return cmp.Compare(s.Before, i) })
	for ; labelled && found && at < len(d.Statements) && d.Statements[at].Before == i; at++ {
		if label, isLabel := d.Statements[at].Node.(*syntax.Label); isLabel {
			return d.Module.Source.Line(label.Span.Start)
		}
	}
	return d.line(i)
}
