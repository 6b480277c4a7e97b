package ptx

import "github.com/warpglass/warpglass/ptx/internal/explain/diff"

// Diff is two versions of a function side by side, with the change in instruction mix and live registers.
type Diff = diff.Comparison

// DiffRow is a statement of either version, or of both.
type DiffRow = diff.Row

// Diff compares one of the document's functions with one of a later document, which may be the same
// document. How registers and labels are numbered makes no difference.
func (d *Document) Diff(ref Ref, after *Document, afterRef Ref) (*Diff, error) {
	return diff.Compare(d.engine, ref, after.engine, afterRef)
}

// DiffReport is the comparison of all functions of two documents, and of their other declarations.
type DiffReport = diff.Report

// DiffAll compares the document with a later one. A function whose parameters changed is still paired with itself.
func (d *Document) DiffAll(after *Document) *DiffReport {
	return diff.CompareAll(d.engine, after.engine)
}
