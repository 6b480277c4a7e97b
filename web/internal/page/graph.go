package page

import (
	"errors"

	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx"
	"github.com/warpglass/warpglass/web/internal/svg"
)

type graphRequest struct {
	ptx.Ref
	svg.Options
	Annotations ptx.AnnotationOptions `json:"annotations"`
}

func addGraphCalls(table rpc.Table, document func() *ptx.Document) {
	// The last drawing outlives its document, so that it can be panned while an edit is broken.
	var drawing *svg.Drawing
	errNoDrawing := errors.New("no graph has been laid out")
	rpc.Handle(table, "graph.layout", func(request graphRequest) (*svg.Scene, error) {
		graph, err := document().AnnotatedGraph(request.Ref, request.Annotations)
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
