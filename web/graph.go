package web

import (
	"github.com/warpglass/warpglass/ptx"
	"github.com/warpglass/warpglass/web/internal/svg"
)

// GraphDetail says how much of each block's code a drawing shows.
type GraphDetail string

// The levels of detail.
const (
	GraphFull    GraphDetail = svg.Full    // every instruction
	GraphShort   GraphDetail = svg.Short   // long blocks and idioms folded
	GraphOutline GraphDetail = svg.Outline // only each block's last instruction
)

// GraphSVG draws a graph from ptx.Document.Graph as an SVG file that needs nothing else.
func GraphSVG(graph *ptx.Graph, detail GraphDetail) string {
	return svg.New(graph, svg.Options{Detail: string(detail)}).Document(false)
}
