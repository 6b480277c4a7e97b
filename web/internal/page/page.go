// Package page holds the views' calls that only the page makes. Each file adds one feature's calls.
package page

import (
	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx"
)

var features []func(rpc.Table, func() *ptx.Document)

// feature registers a file's calls; it is called from that file's init.
// The document function returns the same pointer until the text changes.
func feature(install func(table rpc.Table, document func() *ptx.Document)) {
	features = append(features, install)
}

// Install adds every feature's calls to a table.
func Install(table rpc.Table, document func() *ptx.Document) {
	for _, install := range features {
		install(table, document)
	}
}
