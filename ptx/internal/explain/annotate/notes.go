package annotate

import (
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// Note belongs to one instruction.
type Note struct {
	Line int    `json:"line"`
	Text string `json:"text,omitempty"` // what it does, as a statement of CUDA
	// Key marks the few notes that tell the function's story: named values, memory accesses, branches and calls.
	Key  bool `json:"key,omitempty"`
	Live int  `json:"live"` // registers live after it; an estimate
}

func (d describer) addNotes(a *Annotations) {
	a.Notes = make([]Note, 0, len(d.Code))
	lastKey, routine := "", d.inRoutine()
	for i, live := range d.LiveWords() {
		i, head := int32(i), d.Head[i]
		if span := d.Code[i].Span; span.Start == span.End { // made up to complete a fragment
			continue
		}
		note := Note{Line: d.line(i), Live: live}
		if head != ir.None {
			note.Text, note.Key = d.cuda.Statement(i)
			if routine[i] && d.cuda.Element(head) == "" && !d.IsBranch(head) {
				note.Key = false
			} else if note.Key { // unrolled code says the same many times over
				note.Key, lastKey = note.Text != lastKey, note.Text
			}
			if call, text := d.cuda.RuntimeCall(i); text != "" {
				a.RuntimeCalls = append(a.RuntimeCalls, call)
			}
		}
		a.Notes = append(a.Notes, note)
		if live > a.Pressure.Peak {
			a.Pressure = Pressure{live, note.Line}
		}
	}
}

// inRoutine marks the instructions for which an idiom's name says more than their own notes.
func (d describer) inRoutine() []bool {
	marked := make([]bool, len(d.Code))
	for _, found := range d.Idioms() {
		for _, i := range found.Instructions {
			marked[i] = marked[i] || found.Folds() && (!found.Computes() || d.Code[i].Op == op.Shfl)
		}
	}
	return marked
}
