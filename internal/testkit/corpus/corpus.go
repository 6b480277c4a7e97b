// Package corpus finds the recorded corpus for tests and benchmarks. It lies beside the checkout,
// in ../shared/corpus, and is optional.
package corpus

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns the path of a file or folder of the corpus, and skips the test if there is no corpus.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, missing := os.Stat(filepath.Join(dir, "go.mod")); missing != nil {
			continue
		}
		root := filepath.Join(dir, "..", "shared", "corpus")
		if _, err = os.Stat(root); err == nil {
			return filepath.Join(root, name)
		}
	}
	tb.Skip("no corpus in ../shared")
	return ""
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

// Glob returns the names, as Read takes them, that match any of the patterns.
func Glob(tb testing.TB, patterns ...string) []string {
	tb.Helper()
	var names []string
	for _, pattern := range patterns {
		paths, err := filepath.Glob(Path(tb, pattern))
		if err != nil || len(paths) == 0 {
			tb.Fatalf("nothing in the corpus matches %s (%v)", pattern, err)
		}
		for _, path := range paths {
			names = append(names, path[len(Path(tb, ""))+1:])
		}
	}
	return names
}
