package sanitize_test

import (
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/run"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func prepare(tb testing.TB, text string, options run.Options) *run.Job {
	tb.Helper()
	job, err := run.Prepare(must(reading.Open([]byte(text))), options)
	if err != nil {
		tb.Fatal(err)
	}
	return job
}
