package reading

import (
	"fmt"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/text/names"
)

// Diagnostic is a message about the text, placed as the user sees it. Lines and columns count from 1.
type Diagnostic struct {
	Severity  string `json:"severity"` // "note", "warning" or "error"
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndLine   int    `json:"endLine"`
	EndColumn int    `json:"endColumn"`
	Message   string `json:"message"`
}

// Outline says what a document is and what it holds.
type Outline struct {
	Kind        string       `json:"kind"`             // "ptx", "log", "cuda" or "unknown"
	SetAside    []string     `json:"setAside"`         // the wrapping that was taken off
	Advice      string       `json:"advice,omitempty"` // for "unknown": what it seems to be, and what to do
	Diagnostics []Diagnostic `json:"diagnostics"`
	Modules     []Module     `json:"modules"`
}

// Module is everything from one .version directive to the next.
type Module struct {
	Version     string     `json:"version"`
	Target      string     `json:"target"`
	AddressSize int        `json:"addressSize"`
	Line        int        `json:"line"`
	Functions   []Function `json:"functions"` // those with a body
	Variables   []Variable `json:"variables"`
}

// Function is a kernel (Entry) or a device function.
type Function struct {
	Name         string     `json:"name"`
	Demangled    string     `json:"demangled"`
	Entry        bool       `json:"entry"`
	Line         int        `json:"line"`
	EndLine      int        `json:"endLine"`
	Params       []Variable `json:"params"`
	Instructions int        `json:"instructions"`
	Blocks       int        `json:"blocks"`
	Loops        int        `json:"loops"`
}

// Variable is a module's variable or a function's parameter.
type Variable struct {
	Name      string `json:"name"`
	Demangled string `json:"demangled"`
	Space     string `json:"space"`
	Type      string `json:"type"` // with its sizes, as "b8[16]"
	Bytes     int64  `json:"bytes"`
	Line      int    `json:"line"`
}

// Messages returns the diagnostics in order of position.
func (d *Document) Messages() []Diagnostic {
	messages := make([]Diagnostic, 0, len(d.Diagnostics.Items))
	for _, item := range d.Diagnostics.Items {
		at := d.Source.Range(item.Span)
		messages = append(messages, Diagnostic{string(item.Severity), at.From.Line, at.From.Column, at.To.Line, at.To.Column, item.Message})
	}
	if dropped := d.Diagnostics.Dropped; dropped > 0 {
		last := messages[len(messages)-1]
		last.Severity, last.Message = "note", fmt.Sprintf("%d more messages are not shown", dropped)
		messages = append(messages, last)
	}
	return messages
}

// Outline lists the document's modules with their functions and variables.
func (d *Document) Outline() Outline {
	outline := Outline{Kind: string(d.Paste.Kind), SetAside: append([]string{}, d.Paste.Notes...), Advice: d.Paste.Advice,
		Diagnostics: d.Messages(), Modules: []Module{}}
	for _, m := range d.Modules {
		module := Module{Version: m.Version.String(), Target: m.Arch(), AddressSize: m.AddressSize,
			Line: d.Source.Line(m.Span.Start), Functions: []Function{}, Variables: d.variables(m.Variables)}
		for _, f := range m.Functions {
			if f.HasBody {
				module.Functions = append(module.Functions, d.function(f))
			}
		}
		outline.Modules = append(outline.Modules, module)
	}
	return outline
}

func (d *Document) function(f *syntax.Function) Function {
	graph, at := d.Graph(f), d.Source.Range(f.Span)
	return Function{Name: f.Name, Demangled: names.Full(f.Name), Entry: f.Entry, Line: at.From.Line, EndLine: at.To.Line,
		Params: d.variables(f.Params), Instructions: len(f.Code), Blocks: len(graph.Blocks), Loops: len(graph.Loops)}
}

func (d *Document) variables(declared []*syntax.Variable) []Variable {
	variables := make([]Variable, len(declared))
	for i, v := range declared {
		variables[i] = Variable{Name: v.Name, Demangled: v.Name, Space: v.Space.String(), Type: TypeText(v), Bytes: v.Size(), Line: d.Source.Line(v.NameSpan.Start)}
		if v.Space != syntax.Param {
			variables[i].Demangled = names.Full(v.Name)
		}
	}
	return variables
}

// TypeText writes a variable's type with its sizes, as "v2.f32[8]".
func TypeText(v *syntax.Variable) string {
	var text strings.Builder
	if v.Vector > 0 {
		fmt.Fprintf(&text, "v%d.", v.Vector)
	}
	text.WriteString(v.Type.String())
	for _, n := range v.Dims {
		if n == 0 {
			text.WriteString("[]")
		} else {
			fmt.Fprintf(&text, "[%d]", n)
		}
	}
	return text.String()
}
