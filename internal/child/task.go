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
	cmd := Command(ctx, self)
	cmd.Env = slices.Concat(os.Environ(), t.Env, []string{taskVariable + "=" + t.Name, replyVariable + "=" + replyPath})
	cmd.Stdout, cmd.Stderr = &printed.Stdout, &printed.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	sendError := gob.NewEncoder(stdin).Encode(request)
	if sendError != nil {
		_ = stdin.Close()
	}
	switch err := cmd.Wait(); {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		firstLine, _, _ := strings.Cut(strings.TrimSpace(printed.Stderr.String()), "\n")
		return fmt.Errorf("the %s process crashed (%w): %s", t.Name, err, firstLine)
	}
	return sendError
}
