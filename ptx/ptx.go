// Package ptx reads, explains and runs NVIDIA PTX, and reads ptxas build logs.
//
// Open takes text as people paste it. Every line number that comes back is a line of that text.
package ptx

import "github.com/warpglass/warpglass/ptx/internal/reading"

// Document is an input that has been recognised and, if it is PTX, parsed and checked.
// It never changes, and is safe for concurrent use.
type Document struct{ engine *reading.Document }

type (
	// Ref names a function of a document. Its zero value means the first kernel.
	Ref = reading.Ref
	// Diagnostic is a message about the text.
	Diagnostic = reading.Diagnostic
	// Outline says what a document is and what it holds.
	Outline = reading.Outline
	// Module is everything from one .version directive to the next.
	Module = reading.Module
	// Function is a kernel or a device function.
	Function = reading.Function
	// Variable is a module's variable or a function's parameter.
	Variable = reading.Variable
)

// Open reads an input. It fails only on one larger than 64 MB; mistakes in the text become Diagnostics.
func Open(data []byte) (*Document, error) {
	document, err := reading.Open(data)
	if err != nil {
		return nil, err
	}
	return &Document{document}, nil
}

// Text returns the input as it was given, decoded to UTF-8.
func (d *Document) Text() string { return d.engine.Source.Given }

// Unwrapped returns the input without what was set aside.
func (d *Document) Unwrapped() string { return d.engine.Source.Clean }

// Diagnostics returns the notes, warnings and errors in order of position.
func (d *Document) Diagnostics() []Diagnostic { return d.engine.Messages() }

// Outline returns the input's kind, its diagnostics, and its modules with their functions and variables.
func (d *Document) Outline() Outline { return d.engine.Outline() }
