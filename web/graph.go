// Package web draws what package ptx finds. Its folders hold the page's lessons and examples.
package web

import "github.com/warpglass/warpglass/ptx"

// GraphDetail says how much of each block's code a drawing shows.
type GraphDetail string

// The levels of detail.
const (
	GraphFull    GraphDetail = "full"    // every instruction
	GraphShort   GraphDetail = "short"   // long blocks and idioms folded
	GraphOutline GraphDetail = "outline" // only each block's last instruction
)

// GraphSVG draws a graph from ptx.Document.Graph as an SVG file that needs nothing else.
func GraphSVG(graph *ptx.Graph, detail GraphDetail) string { return graph.SVG(string(detail)) }
