package spelling

import (
	"slices"
	"testing"
)

func TestClosest(t *testing.T) {
	names := slices.Values([]string{"%lane", "LOOP", "fma", "gains", "add"})
	for word, want := range map[string]string{"%lnae": "%lane", "loop": "LOOP", "fmad": "fma", "gain": "gains", "mul": "", "add": ""} {
		if got := Closest(word, names); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}
