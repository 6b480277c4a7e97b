// Package child runs work in other processes, with bounded time and output, so that a crash or an
// endless loop there costs the caller only an error.
package child

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// Output keeps the first Limit bytes written to it and drops the rest.
type Output struct {
	Limit     int
	Truncated bool
	kept      bytes.Buffer
}

// Write implements io.Writer. It never fails, so a talkative process is not broken by a closed pipe.
func (o *Output) Write(p []byte) (int, error) {
	room := min(len(p), o.Limit-o.kept.Len())
	o.kept.Write(p[:room])
	o.Truncated = o.Truncated || room < len(p)
	return len(p), nil
}

// String returns what was kept.
func (o *Output) String() string { return o.kept.String() }

// Interruptible returns a context that ends when the program is told to, so that it can stop its children.
func Interruptible() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(context.Background(), signals...)
}

// Command is exec.CommandContext, except that the processes which the program starts end with it.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	killTreeOnCancel(cmd)
	return cmd
}
