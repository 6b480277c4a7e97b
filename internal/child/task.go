package child

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/warpglass/warpglass/internal/dynlib"
)

const (
	taskVariable  = "WARPGLASS_CHILD_TASK"
	replyVariable = "WARPGLASS_CHILD_REPLY"
	stdoutLimit   = 16 << 20
	stderrLimit   = 1 << 20
)

// Task is a function that runs in a fresh copy of this program.
//
// The request travels on standard input and the reply in a file, which leaves both output streams
// to whatever C library the task loads.
type Task[Request, Reply any] struct {
	Name string
	Do   func(Request) (Reply, error)
	Env  []string // added to the child's environment
}

// Printed is what a task's process wrote.
type Printed struct{ Stdout, Stderr Output }

type envelope[Reply any] struct {
	Reply Reply
	Error string
}

// TakeOver runs the task and exits if this process was started for it, and otherwise does nothing.
// Calling it from an init function makes the task work in any program, a test binary included.
func (t Task[Request, Reply]) TakeOver() {
	if os.Getenv(taskVariable) != t.Name {
		return
	}
	if err := t.answer(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func (t Task[Request, Reply]) answer() error {
	var request Request
	if err := gob.NewDecoder(os.Stdin).Decode(&request); err != nil {
		return err
	}
	go func() {
		// The parent holds the pipe open while it lives, so an orphan stops too.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	reply, err := t.Do(request)
	result := envelope[Reply]{Reply: reply}
	if err != nil {
		result.Error = err.Error()
	}
	file, err := os.OpenFile(os.Getenv(replyVariable), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(result), file.Close())
}

// Run does the task in a child process, which is killed when ctx ends.
func (t Task[Request, Reply]) Run(ctx context.Context, request Request) (Reply, *Printed, error) {
	var result envelope[Reply]
	printed := &Printed{Output{Limit: stdoutLimit}, Output{Limit: stderrLimit}}
	file, err := os.CreateTemp("", "warpglass-reply-")
	if err != nil {
		return result.Reply, printed, err
	}
	defer func() { _ = errors.Join(file.Close(), os.Remove(file.Name())) }()
	if err = t.spawn(ctx, request, file.Name(), printed); err == nil {
		err = gob.NewDecoder(file).Decode(&result)
	}
	if err == nil && result.Error != "" {
		err = errors.New(result.Error)
	}
	return result.Reply, printed, err
}

func (t Task[Request, Reply]) spawn(ctx context.Context, request Request, replyPath string, printed *Printed) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var readers, writers [3]*os.File // by standard stream
	for i := range readers {
		if readers[i], writers[i], err = os.Pipe(); err != nil {
			return err
		}
		defer closeAll(readers[i], writers[i])
	}
	// Of two values of one variable, a program sees the first.
	env := slices.Concat([]string{taskVariable + "=" + t.Name, replyVariable + "=" + replyPath}, t.Env, os.Environ())
	process, err := dynlib.Spawn(self, env, []*os.File{readers[0], writers[1], writers[2]})
	if err != nil {
		return err
	}
	closeAll(readers[0], writers[1], writers[2])
	defer context.AfterFunc(ctx, func() { _ = process.Kill() })()
	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(&printed.Stdout, readers[1]) })
	copying.Go(func() { _, _ = io.Copy(&printed.Stderr, readers[2]) })
	sendError := gob.NewEncoder(writers[0]).Encode(request)
	if sendError != nil {
		closeAll(writers[0])
	}
	state, err := process.Wait()
	// A process that the child has left behind may hold its output open.
	defer time.AfterFunc(time.Second, func() { closeAll(readers[1], readers[2]) }).Stop()
	copying.Wait()
	switch {
	case err != nil:
		return err
	case state.Success():
		return sendError
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	firstLine, _, _ := strings.Cut(strings.TrimSpace(printed.Stderr.String()), "\n")
	return fmt.Errorf("the %s process crashed (%v): %s", t.Name, state, firstLine)
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
