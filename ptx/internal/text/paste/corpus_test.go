package paste

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
)

func TestCompilerOutputIsLeftAlone(t *testing.T) {
	for _, name := range corpus.Glob(t, "wild/*.ptx", "pastes/*.ptx", "*/*/kernel.ptx") {
		text := string(corpus.Read(t, name))
		wrapped := strings.Contains(text, "Fatbin ") || strings.Contains(text, "\x00")
		if r := read(t, text); r.Kind != PTX || (r.Text.Clean != text) != wrapped {
			t.Errorf("%s: got %s %q", name, r.Kind, r.Notes)
		}
	}
}

func TestRejectedModulesKeepTheirMistake(t *testing.T) {
	for line := range bytes.Lines(corpus.Read(t, "rejected.jsonl")) {
		var c struct{ Name, PTX string }
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		if r := read(t, c.PTX); r.Kind != PTX || r.Text.Clean != c.PTX {
			t.Errorf("%s: got %s %q", c.Name, r.Kind, r.Notes)
		}
	}
}

func TestWrappingsComeOffCompilerOutput(t *testing.T) {
	for _, name := range corpus.Glob(t, "wild/*.ptx") {
		text := strings.ReplaceAll(read(t, string(corpus.Read(t, name))).Text.Clean, "\r", "")
		if len(text) > 8<<10 {
			continue
		}
		for how, wrap := range anyCode {
			if r := read(t, wrap(strings.TrimSpace(text)+"\n")); squeezed(r.Text.Clean) != squeezed(text) {
				t.Errorf("%s, %s: got %s %q", name, how, r.Kind, r.Notes)
			}
		}
	}
}
