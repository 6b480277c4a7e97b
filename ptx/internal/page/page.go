// Package page holds the engine's calls that only the page makes. They are no public interface:
// page and worker always ship together. Each file adds one feature's calls.
package page

import (
	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx/internal/debug"
	"github.com/warpglass/warpglass/ptx/internal/engine"
	"github.com/warpglass/warpglass/ptx/internal/paste"
	"github.com/warpglass/warpglass/ptx/internal/source"
)

// Session is what the calls of one page share. A feature keeps its own state in its closure.
type Session struct {
	// Document is the editor's text. Every edit replaces it, so a cache can compare the pointer.
	Document *engine.Document
	// Debugger is the current run, or nil. Its Job is another for every run.
	Debugger *debug.Debugger
}

var features []func(rpc.Table, *Session)

// feature registers a file's calls; it is called from that file's init.
func feature(install func(rpc.Table, *Session)) { features = append(features, install) }

// Install adds every feature's calls to a table.
func Install(table rpc.Table) *Session {
	session := &Session{Document: engine.New(paste.Result{Kind: paste.Unknown, Text: source.Plain(""), Advice: "Nothing is open."})}
	for _, install := range features {
		install(table, session)
	}
	return session
}
