//go:build !js

package web

import (
	"context"
	"io/fs"
	"net"

	"github.com/warpglass/warpglass/web/internal/server"
)

// ServeOptions says what Serve offers.
type ServeOptions struct {
	Page  fs.FS  // the built page, with index.html at its root
	File  string // optional: a file that the page opens, and reopens whenever it changes
	Token string // the secret that the page must find in its address, as ?token=, to use the file and the tools
}

// Serve serves the page on listener until ctx ends. If the listener is on loopback, the page can
// also use this machine's GPU and CUDA tools.
func Serve(ctx context.Context, listener net.Listener, options ServeOptions) error {
	return server.Serve(ctx, listener, server.Options(options))
}
