package views

import (
	"errors"

	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx/internal/explain/annotate"
	"github.com/warpglass/warpglass/ptx/internal/page"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/view/svg"
)

type graphRequest struct {
	reading.Ref
	svg.Options
	Annotations annotate.Options `json:"annotations"`
}

func addGraphCalls(table rpc.Table, session *page.Session) {
	// The last drawing outlives its document, so that it can be panned while an edit is broken.
	var drawing *svg.Drawing
	errNoDrawing := errors.New("no graph has been laid out")
	rpc.Handle(table, "graph.layout", func(request graphRequest) (*svg.Scene, error) {
		graph, err := annotate.Graph(session.Document, request.Ref, request.Annotations)
		if err != nil {
			return nil, err
		}
		drawing = svg.New(graph, request.Options)
		return drawing.Scene(), nil
	})
	rpc.Handle(table, "graph.markup", func(window svg.Window) (rpc.Bytes, error) {
		if drawing == nil {
			return nil, errNoDrawing
		}
		return rpc.Bytes(drawing.Markup(window)), nil
	})
	rpc.Handle(table, "graph.export", func(request struct{ Dark bool }) (rpc.Bytes, error) {
		if drawing == nil {
			return nil, errNoDrawing
		}
		return rpc.Bytes(drawing.Document(request.Dark)), nil
	})
}
