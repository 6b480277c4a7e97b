// Package ptx reads, explains and runs NVIDIA PTX, and reads ptxas build logs.
//
// Open takes text as people paste it. Every line number that comes back is a line of that text.
// Results have the main fields of the commands' JSON, under the same names.
package ptx

import (
	"github.com/warpglass/warpglass/ptx/internal/convert"
	"github.com/warpglass/warpglass/ptx/internal/reading"
)

// Document is an input that has been recognised and, if it is PTX, parsed and checked.
// It never changes, and is safe for concurrent use.
type Document struct{ engine *reading.Document }

// Ref names a function of a document. Its zero value means the first kernel.
type Ref struct {
	Module int    // counts from 1; zero means the first that has the function
	Name   string // mangled or not
}

// Diagnostic is a message about the text. Lines and columns count from 1.
type Diagnostic struct {
	Severity string `json:"severity"` // "note", "warning" or "error"
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Message  string `json:"message"`
}

// Outline says what a document is and what it holds.
type Outline struct {
	Kind        string       `json:"kind"` // "ptx", "log", "cuda" or "unknown"
	Diagnostics []Diagnostic `json:"diagnostics"`
	Modules     []Module     `json:"modules"`
}

// Module is everything from one .version directive to the next.
type Module struct {
	Version   string     `json:"version"`
	Target    string     `json:"target"`
	Functions []Function `json:"functions"`
}

// Function is a kernel (Entry) or a device function.
type Function struct {
	Name      string `json:"name"`
	Demangled string `json:"demangled"`
	Entry     bool   `json:"entry"`
	Line      int    `json:"line"`
	EndLine   int    `json:"endLine"`
}

// Open reads an input. It fails only on one larger than 64 MB; mistakes in the text become Diagnostics.
func Open(data []byte) (*Document, error) {
	document, err := reading.Open(data)
	if err != nil {
		return nil, err
	}
	return &Document{document}, nil
}

// Diagnostics returns the notes, warnings and errors in order of position.
func (d *Document) Diagnostics() []Diagnostic { return convert.To[[]Diagnostic](d.engine.Messages()) }

// Outline returns the input's kind, its diagnostics, and its modules with their functions.
func (d *Document) Outline() Outline { return convert.To[Outline](d.engine.Outline()) }

// Format returns the PTX without its wrapping, one aligned statement to a line.
func (d *Document) Format() (string, error) { return d.engine.Format() }
