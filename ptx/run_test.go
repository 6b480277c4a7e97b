package ptx_test

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx"
)

var (
	//go:embed testdata/saxpy.ptx
	saxpyPTX []byte
	//go:embed testdata/saxpy.json
	saxpyLaunch []byte
)

// docs/running.md shows this example.
func ExampleDocument_Run() {
	document, err := ptx.Open(saxpyPTX)
	if err != nil {
		log.Fatal(err)
	}
	result, err := document.Run(context.Background(), ptx.RunOptions{Launch: saxpyLaunch})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Passed, result.Buffers["y"].First, result.Findings)
	// Output: true [12 15 4] []
}

func TestRunStopsWhenAskedAndReadsNoFileUnasked(t *testing.T) {
	document, err := ptx.Open(saxpyPTX)
	if err != nil {
		t.Fatal(err)
	}
	run := func(ctx context.Context, old, replacement string) error {
		_, err := document.Run(ctx, ptx.RunOptions{Launch: []byte(strings.Replace(string(saxpyLaunch), old, replacement, 1))})
		return err
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := run(cancelled, "[1, 1, 1]", "[1000000]"); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gives %v", err)
	}
	if err := run(t.Context(), `"values": [1, 2.5, -3]`, `"file": "testdata/saxpy.json"`); !strings.Contains(fmt.Sprint(err), "cannot read files") {
		t.Errorf("a launch that names a file gives %v", err)
	}
}

func TestACheckCoversEveryKernel(t *testing.T) {
	const racy = ".global .u32 g; .entry racy() { .reg .b32 %r; mov.u32 %r, %tid.x; st.global.u32 [g], %r; ret; }"
	result := must(must(ptx.Open([]byte(string(saxpyPTX)+racy))).Run(t.Context(), ptx.RunOptions{Check: true, Profile: true}))
	if result.Passed || len(result.Findings) != 1 || result.Findings[0].Kind != "race" || result.Profile.Total.Sectors == 0 || len(result.Buffers["in2"].Data) == 0 {
		t.Errorf("got %+v", result)
	}
}
