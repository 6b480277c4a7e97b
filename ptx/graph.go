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
