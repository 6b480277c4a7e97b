// Package views holds the calls of the page's main worker, which reads, explains and draws. They must not reach
// the simulator, whose code would double the wait for the first graph, and stand apart so that it links none of them.
package views

import (
	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx/internal/page"
)

// Install adds the main worker's calls.
func Install(table rpc.Table) {
	session := page.NewSession(table)
	addAssistCalls(table, session)
	addExplainCalls(table, session)
	addLogCalls(table, session)
	addOccupancyCalls(table, session)
	addGraphCalls(table, session)
	addHighlightCalls(table)
	addRehearsalCall(table)
}
