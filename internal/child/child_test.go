package child

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

var obey = Task[string, string]{Name: "test", Env: []string{"GREETING=hello"}, Do: func(order string) (string, error) {
	switch order {
	case "fail":
		return "partial", errors.New("it failed")
	case "panic":
		panic("on purpose")
	case "hang":
		time.Sleep(time.Hour)
	}
	fmt.Print(os.Getenv("GREETING"))
	return strings.ToUpper(order), nil
}}

func TestMain(m *testing.M) {
	obey.TakeOver()
	os.Exit(m.Run())
}

func TestTaskRepliesAndPrints(t *testing.T) {
	long := strings.Repeat("a", 1<<20) // more than a pipe holds
	reply, printed, err := obey.Run(t.Context(), long)
	if err != nil || reply != strings.ToUpper(long) || printed.Stdout.String() != "hello" {
		t.Errorf("got %d bytes, %q, %v", len(reply), printed.Stdout.String(), err)
	}
}

func TestTaskFailures(t *testing.T) {
	if reply, _, err := obey.Run(t.Context(), "fail"); reply != "partial" || err == nil || err.Error() != "it failed" {
		t.Errorf("got %q, %v", reply, err)
	}
	if _, _, err := obey.Run(t.Context(), "panic"); err == nil || !strings.Contains(err.Error(), "panic: on purpose") {
		t.Errorf("got %v", err)
	}
	late := errors.New("too late")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 50*time.Millisecond, late)
	defer cancel()
	if _, _, err := obey.Run(ctx, "hang"); !errors.Is(err, late) {
		t.Errorf("got %v", err)
	}
}

func TestOutputKeepsItsLimit(t *testing.T) {
	output := Output{Limit: 5}
	for _, part := range []string{"abc", "defg", "h"} {
		if n, err := output.Write([]byte(part)); n != len(part) || err != nil {
			t.Errorf("writing %q gave %d, %v", part, n, err)
		}
	}
	if output.String() != "abcde" || !output.Truncated {
		t.Errorf("got %q, truncated %v", output.String(), output.Truncated)
	}
}
