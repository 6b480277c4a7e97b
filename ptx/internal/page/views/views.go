// Package views holds the page's calls that draw and colour. They stand apart from package page so
// that the simulator's worker does not link chroma.
package views

import (
	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx/internal/page"
)

// Install adds the calls to those of the page's main worker.
func Install(table rpc.Table, session *page.Session) {
	addGraphCalls(table, session)
	addHighlightCalls(table)
	addRehearsalCall(table)
}
