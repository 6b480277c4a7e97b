package cli

import (
	"context"
	"net"
	"os"
	"os/signal"

	"github.com/warpglass/warpglass/internal/build"
	"github.com/warpglass/warpglass/web"
)

func init() {
	command[serveCommand]("serve", "Serve the page on this machine (the default).", `default:"withargs"`)
}

type serveCommand struct {
	Addr string `default:"127.0.0.1:8417" help:"Where to listen. Port 0 picks a free one."`
}

func (*serveCommand) Help() string {
	return "Examples:\n\n\twarpglass\n\twarpglass serve --addr 127.0.0.1:9000"
}

func (c *serveCommand) Run(e *env) error {
	page, err := build.Page(e.stderr)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.Addr)
	if err != nil {
		return err
	}
	e.printf("Warpglass is at http://%s/\n", listener.Addr())
	if err := e.stdout.Flush(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return web.Serve(ctx, listener, web.ServeOptions{Page: page})
}
