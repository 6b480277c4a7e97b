//go:build !nogpu && (amd64 || arm64)

package child_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/standin"
)

// Nsight Compute follows children by preloading a library such as this one.
const spawnWatcher = `#include <unistd.h>
int posix_spawn(void) { write(1, "seen\n", 5); _exit(0); }`

func TestAProfilerSeesATaskStart(t *testing.T) {
	library := filepath.Join(t.TempDir(), "watcher.so")
	build := exec.Command(standin.Tool(t, "cc"), "-shared", "-fPIC", "-x", "c", "-o", library, "-")
	build.Stdin = strings.NewReader(spawnWatcher)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	again := exec.Command(os.Args[0], "-test.run=TestTaskRepliesAndPrints")
	again.Env = append(os.Environ(), "LD_PRELOAD="+library)
	if output, err := again.CombinedOutput(); err != nil || string(output) != "seen\n" {
		t.Errorf("got %q, %v", output, err)
	}
}
