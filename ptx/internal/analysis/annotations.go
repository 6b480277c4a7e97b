package analysis

// Annotations gather the analyses into plain data that the page, the terminal and the report all show.
// Lines are those of the file as given. Notes are split into layers here, so that no viewer needs to know PTX.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/explain"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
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

	Parameters   []Parameter   `json:"parameters"`
	Notes        []Note        `json:"notes"`
	Branches     []Branch      `json:"branches"`
	Loops        []Loop        `json:"loops"`
	Accesses     []Access      `json:"accesses"`
	Idioms       []Idiom       `json:"idioms"`
	Advice       []Advice      `json:"advice"`
	Pressure     Pressure      `json:"pressure"`
	Mix          []Share       `json:"mix"`
	Blocks       []Block       `json:"blocks"`
	Calls        []Call        `json:"calls"`
	RuntimeCalls []RuntimeCall `json:"runtimeCalls"`
	// OptiXVariables are those of the function's module, for OptiX 6 and earlier.
	OptiXVariables []OptiXVariable `json:"optixVariables"`
}

// Parameter is one of the function's parameters.
type Parameter struct {
	Name  string `json:"name"`  // as Options.Renames knows it
	Shown string `json:"shown"` // as the notes call it
	Type  string `json:"type"`
	Line  int    `json:"line"`
}

// Note belongs to one instruction.
type Note struct {
	Line int    `json:"line"`
	Text string `json:"text,omitempty"` // what it does, as a statement of CUDA
	// Key marks the few notes that tell the function's story: named values, memory accesses, branches and calls.
	Key  bool `json:"key,omitempty"`
	Live int  `json:"live"` // registers live after it; an estimate
}

// Idiom is a stretch of code with a name.
type Idiom struct {
	Name   string `json:"name"`
	Detail string `json:"detail,omitempty"`
	About  string `json:"about"`
	Line   int    `json:"line"`
	// Ranges are the first and last line of each unbroken part.
	Ranges       [][2]int `json:"ranges"`
	Instructions int      `json:"instructions"`
	Blocks       []int32  `json:"blocks,omitempty"` // if it consists of whole blocks of the graph
	Folds        bool     `json:"folds"`            // its name can stand in for its code
	Cold         bool     `json:"cold,omitempty"`   // it almost never runs
}

// Block is a block of the graph with its instruction mix.
type Block struct {
	FirstLine int     `json:"firstLine"`
	LastLine  int     `json:"lastLine"`
	Mix       []Share `json:"mix"`
}

// Annotate runs every analysis.
func (f *Function) Annotate() *Annotations {
	source := f.module.Source
	a := &Annotations{
		Name: f.fn.Name, Title: names.Short(f.fn.Name), FirstLine: source.Line(f.fn.Span.Start), LastLine: source.Range(f.fn.Span).To.Line,
		Kind: cmp.Or(f.module.ProgramKind(f.fn), explain.Function(f.fn).Text), Shape: f.shape.String(), ShapeSource: f.shape.source,
		Mix: f.module.mix(f.code), Calls: f.module.CallGraph(f.fn), Loops: f.Loops(), Branches: f.Branches(), Idioms: f.Idioms(), Advice: f.Advice(),
		OptiXVariables: f.module.OptiXVariables(),
	}
	for k, param := range f.fn.Params {
		name := ParameterName(f.fn, k)
		typ := param.Type.String()
		if len(param.Dims) > 0 {
			typ = fmt.Sprintf("%d bytes", param.Size())
		}
		a.Parameters = append(a.Parameters, Parameter{name, f.renames.Name(name), typ, source.Line(param.NameSpan.Start)})
	}
	if f.live == nil {
		a.Skipped = fmt.Sprintf("This function is too large to analyse: the limits are %d instructions, loops %d deep, and %d for its blocks times the registers that pass between them.", maxInstructions, maxLoopDepth, maxLivenessBits)
		return a
	}
	for _, b := range f.graph.Blocks {
		if b.End > b.Start {
			a.Blocks = append(a.Blocks, Block{f.line(b.Start), f.line(b.End - 1), f.module.mix(f.code[b.Start:b.End])})
		}
	}
	for _, x := range f.accesses() {
		a.Accesses = append(a.Accesses, x.Access)
	}
	f.addNotes(a)
	return a
}

// Idioms lists the idioms in source order.
func (f *Function) Idioms() (idioms []Idiom) {
	if f.live == nil {
		return nil
	}
	for _, found := range f.idioms() {
		item := Idiom{
			Name: found.name, Detail: found.detail, About: found.about, Line: f.line(found.instructions[len(found.instructions)-1]),
			Instructions: len(found.instructions), Blocks: found.blocks, Folds: found.folds, Cold: found.cold,
		}
		for k, i := range found.instructions {
			if k == 0 || i != found.instructions[k-1]+1 {
				item.Ranges = append(item.Ranges, [2]int{f.firstLine(i, found.blocks != nil), 0})
			}
			item.Ranges[len(item.Ranges)-1][1] = f.module.Source.Range(f.code[i].Span).To.Line
		}
		if !found.computes {
			item.Line = item.Ranges[0][0]
		}
		idioms = append(idioms, item)
	}
	slices.SortStableFunc(idioms, func(a, b Idiom) int { return cmp.Compare(a.Line, b.Line) })
	return idioms
}

// firstLine returns an instruction's line, or with labelled that of a label on it.
func (f *Function) firstLine(i int32, labelled bool) int {
	at, found := slices.BinarySearchFunc(f.fn.Statements, i, func(s syntax.Statement, i int32) int { return cmp.Compare(s.Before, i) })
	for ; labelled && found && at < len(f.fn.Statements) && f.fn.Statements[at].Before == i; at++ {
		if label, isLabel := f.fn.Statements[at].Node.(*syntax.Label); isLabel {
			return f.module.Source.Line(label.Span.Start)
		}
	}
	return f.line(i)
}
