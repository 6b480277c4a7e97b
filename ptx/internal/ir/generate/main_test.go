package main

import (
	"os"
	"testing"
)

func TestConstantsFollowTheTable(t *testing.T) {
	for path, want := range files() {
		if got, _ := os.ReadFile("../" + path); string(got) != want {
			t.Errorf(`%s is stale: run "go generate ./ptx/internal/ir"`, path)
		}
	}
}
