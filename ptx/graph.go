package ptx

import "github.com/warpglass/warpglass/ptx/internal/explain/flowchart"

// A function's control-flow graph and its parts.
type (
	Graph      = flowchart.Graph
	GraphBlock = flowchart.Block
	GraphLine  = flowchart.Line
	GraphBadge = flowchart.Badge
	GraphEdge  = flowchart.Edge
	GraphLoop  = flowchart.Loop
	GraphGroup = flowchart.Group
)

// Graph returns the control-flow graph of a function.
func (d *Document) Graph(ref Ref) (*Graph, error) {
	_, function, err := d.engine.Find(ref)
	if err != nil {
		return nil, err
	}
	return flowchart.Describe(d.engine.Source, d.engine.Graph(function)), nil
}
