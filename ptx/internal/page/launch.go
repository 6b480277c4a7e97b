package page

import (
	"errors"
	"iter"

	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/run"
	"github.com/warpglass/warpglass/ptx/internal/run/guess"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// launchRequest comes with the text of a launch file.
type launchRequest struct {
	Module int    `json:"module"`
	Memory int64  `json:"memory"` // the limit, in bytes
	Field  string `json:"field"`  // of the input that an edit is for
	Text   string `json:"text"`
}

type launchForm struct {
	Sections []launch.Section `json:"sections"` // nil if the text is no JSON object
	Error    *launch.Error    `json:"error"`
	Summary  string           `json:"summary"` // if the launch fits
}

type launchPanel struct {
	*Session
	editor    launch.Editor
	inference *inference

	usesOf *reading.Document // that uses is for
	uses   map[*syntax.Function][]string
}

// inference is an inference that is suspended between calls, so that others can be answered.
type inference struct {
	document *reading.Document
	kernel   reading.Ref
	resume   func() (struct{}, bool)
	abandon  func()
	result   *run.Inferred
	err      error
}

func addLaunchCalls(table rpc.Table, session *Session) {
	p := &launchPanel{Session: session}
	rpc.Handle(table, "launch.infer", p.infer)
	rpc.HandleData(table, "launch.form", p.form)
	rpc.HandleData(table, "launch.edit", func(request launchRequest, file []byte) (rpc.Bytes, error) {
		return p.editorFor(request.Module).Edit(file, request.Field, request.Text)
	})
	rpc.HandleData(table, "launch.decode", func(_ struct{}, file []byte) (rpc.Bytes, error) { return launch.Decode(file) })
}

// infer does a slice of the work, and returns nil until it is done.
func (p *launchPanel) infer(kernel reading.Ref) (*run.Inferred, error) {
	if old := p.inference; old == nil || old.document != p.Document || old.kernel != kernel {
		if old != nil {
			old.abandon()
		}
		i := &inference{document: p.Document, kernel: kernel}
		i.resume, i.abandon = iter.Pull(func(yield func(struct{}) bool) {
			i.err = errors.New("no launch could be inferred") // stands if the inference panics
			i.result, i.err = run.InferInSlices(i.document, kernel, func() bool { return yield(struct{}{}) })
		})
		p.inference = i
	}
	if _, suspended := p.inference.resume(); suspended {
		return nil, nil
	}
	return p.inference.result, p.inference.err
}

func (p *launchPanel) editorFor(module int) *launch.Editor {
	if p.usesOf != p.Document {
		p.usesOf, p.uses = p.Document, map[*syntax.Function][]string{}
	}
	p.editor.Kernel = func(name string) (*syntax.Function, []string) {
		m, kernel, err := p.Document.Find(reading.Ref{Module: module, Name: name})
		if err != nil || kernel.Name != name {
			return nil, nil
		} else if _, known := p.uses[kernel]; !known {
			p.uses[kernel] = guess.Uses(p.Document.Decoded(m), kernel)
		}
		return kernel, p.uses[kernel]
	}
	return &p.editor
}

func (p *launchPanel) form(request launchRequest, file []byte) (form launchForm, _ error) {
	form.Sections, _ = p.editorFor(request.Module).Form(file) // Prepare finds the same mistake
	job, err := run.Prepare(p.Document, run.Options{
		Launch: append([]byte{}, file...), Kernel: reading.Ref{Module: request.Module}, Limits: sim.Limits{Memory: request.Memory},
	})
	if err == nil {
		form.Summary = job.Launch.Summary()
	} else if !errors.As(err, &form.Error) {
		form.Error = &launch.Error{Message: err.Error()}
	}
	return form, nil
}
