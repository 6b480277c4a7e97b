package testkit

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/reading"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheCompactSetHasEveryFamilyOfInstructions(t *testing.T) {
	var modules []string
	for _, path := range must(filepath.Glob(corpus.Compact(t) + "/*/*/kernel.ptx")) {
		modules = append(modules, string(must(os.ReadFile(path))))
	}
	for _, path := range append(must(filepath.Glob(corpus.Compact(t)+"/*/*.jsonl.gz")), must(filepath.Glob("../sim/testdata/texture/*.jsonl.gz"))...) {
		for lines := json.NewDecoder(must(gzip.NewReader(strings.NewReader(string(must(os.ReadFile(path))))))); lines.More(); {
			var c struct{ PTX string }
			if err := lines.Decode(&c); err != nil {
				t.Fatal(err)
			}
			modules = append(modules, c.PTX)
		}
	}
	recorded := map[string]bool{}
	for _, text := range modules {
		for _, m := range must(reading.Open([]byte(text))).Modules {
			for _, mnemonic := range m.Mnemonics {
				recorded[isa.Lookup(mnemonic).Family.ID] = true
			}
		}
	}
	for _, family := range isa.Families() {
		if !recorded[family.ID] {
			t.Errorf("no case has an instruction of the family %s", family.ID)
		}
	}
}

func TestTheCompactSetHasEveryKindOfFinding(t *testing.T) {
	recorded := map[string]bool{}
	for _, path := range must(filepath.Glob(corpus.Compact(t) + "/*/*/expected.json")) {
		var expected struct{ Findings []struct{ Kind string } }
		if err := json.Unmarshal(must(os.ReadFile(path)), &expected); err != nil {
			t.Fatal(err)
		}
		for _, finding := range expected.Findings {
			recorded[finding.Kind] = true
		}
	}
	for kind := range strings.FieldsSeq("out-of-bounds misaligned uninitialized race barrier deadlock trap") {
		if !recorded[kind] {
			t.Errorf("no case has a finding of the kind %s", kind)
		}
	}
}
