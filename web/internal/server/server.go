// Package server serves the page and, on loopback, the routes that reach this machine's GPU and CUDA tools.
package server

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"time"
)

// Options says what to serve.
type Options struct {
	Page fs.FS  // the built page, with index.html at its root
	File string // optional: a file that the page opens and follows
}

// Serve answers requests on listener until ctx ends.
func Serve(ctx context.Context, listener net.Listener, options Options) error {
	server := &http.Server{
		Handler:           pageHandler{options.Page},
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
	}
	stop := context.AfterFunc(ctx, func() { _ = server.Close() })
	defer stop()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
