package ptx

import "github.com/warpglass/warpglass/ptx/internal/diagram"

// A function's control-flow graph and its parts.
type (
	Graph      = diagram.Graph
	GraphBlock = diagram.Block
	GraphLine  = diagram.Line
	GraphBadge = diagram.Badge
	GraphEdge  = diagram.Edge
	GraphLoop  = diagram.Loop
	GraphGroup = diagram.Group
)

// Graph returns the control-flow graph of a function.
func (d *Document) Graph(ref Ref) (*Graph, error) {
	_, function, err := d.engine.Find(ref)
	if err != nil {
		return nil, err
	}
	return diagram.Describe(d.engine.Source, d.engine.Graph(function)), nil
}
