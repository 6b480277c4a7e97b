package views

import (
	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx/internal/explain/annotate"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/view/svg"
)

// addRehearsalCall adds a call that reads and draws a text, and keeps nothing. Browsers compile a
// WebAssembly function when it first runs and optimise it once it has been busy, which would
// otherwise happen during the user's first paste.
func addRehearsalCall(table rpc.Table) {
	rpc.HandleData(table, "rehearse", func(_ struct{}, text []byte) (*svg.Scene, error) {
		document, err := reading.Open(text)
		if err != nil {
			return nil, err
		}
		graph, err := annotate.Graph(document, reading.Ref{}, annotate.Options{})
		if err != nil {
			return nil, err
		}
		return svg.New(graph, svg.Options{Detail: svg.Short}).Scene(), nil
	})
}
