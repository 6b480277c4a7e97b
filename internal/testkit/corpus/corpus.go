// Package corpus finds cases recorded on real GPUs, for tests and benchmarks.
//
// The whole corpus lies beside the checkout, in ../shared/corpus, and is optional. Without it, tests get the
// compact set in testdata, which has the same layout and covers every instruction family and kind of finding.
package corpus

import (
	"os"
	"path/filepath"
	"testing"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func checkout(tb testing.TB) string {
	dir, err := os.Getwd()
	for err == nil && dir != filepath.Dir(dir) && !exists(filepath.Join(dir, "go.mod")) {
		dir = filepath.Dir(dir)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return dir
}

// Compact returns the folder of the compact set.
func Compact(tb testing.TB) string {
	return filepath.Join(checkout(tb), "internal", "testkit", "corpus", "testdata")
}

func root(tb testing.TB) (path string, whole bool) {
	if shared := filepath.Join(checkout(tb), "..", "shared", "corpus"); exists(shared) {
		return shared, true
	}
	return Compact(tb), false
}

// Path returns the path of a file or folder of the corpus. It skips the test if only the whole corpus has it.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	folder, whole := root(tb)
	path := filepath.Join(folder, name)
	if !whole && !exists(path) {
		tb.Skipf("%s is only in ../shared/corpus", name)
	}
	return path
}

// Read returns a file of the corpus.
func Read(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile(Path(tb, name))
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// Glob returns the names, as Read takes them, that match any of the patterns. In the whole corpus each
// pattern must match something. In the compact set the test is skipped if none does.
func Glob(tb testing.TB, patterns ...string) (names []string) {
	tb.Helper()
	folder, whole := root(tb)
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join(folder, pattern))
		if err != nil || whole && len(paths) == 0 {
			tb.Fatalf("nothing in the corpus matches %s (%v)", pattern, err)
		}
		for _, path := range paths {
			names = append(names, path[len(folder)+1:])
		}
	}
	if names == nil {
		tb.Skipf("%s is only in ../shared/corpus", patterns)
	}
	return names
}
