// Package page holds the views' calls that only the page makes. Each file adds one feature's calls.
package page

import (
	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx"
)

// Install adds the calls to a table. The document function returns the same pointer until the text changes.
func Install(table rpc.Table, document func() *ptx.Document) {
	addGraphCalls(table, document)
	addHighlightCalls(table, document)
	addLogCalls(table)
	addRehearsalCall(table)
}
