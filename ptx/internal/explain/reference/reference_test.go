package reference

import (
	"slices"
	"strings"
	"testing"
)

func TestSearch(t *testing.T) {
	for query, want := range map[string]string{
		"popc":                 "popc",
		"LD.global.nc.v2.f32 ": "ld.global.nc",
		"square root":          "sqrt",
		".shiftamt":            "bfind",
		"fma bf16":             "fma",
		"shfl.sync.bf":         "shfl.sync",
		"red":                  "red",
	} {
		if found := Search(query); len(found) == 0 || found[0].Instructions[0].Name != want {
			t.Errorf("%q does not find %s first", query, want)
		}
	}
	if found := Search("no such thing"); len(found) > 0 {
		t.Errorf("found %v", found)
	}
}

func TestFormsReadLikeTheManual(t *testing.T) {
	form := Search("mbarrier.test_wait")[0].Instructions[0].Forms[0]
	if form.Syntax != "mbarrier.test_wait{.acquire|relaxed.cta|cluster}{.shared|shared::cta}.b64 done, [barrier], state" ||
		form.Since != "PTX 7.0, sm_80" || !slices.Contains(form.Later, ".relaxed: PTX 8.6, sm_90") {
		t.Errorf("got %+v", form)
	}
}

func TestEveryInstructionIsDescribed(t *testing.T) {
	for _, family := range Search("") {
		for _, in := range family.Instructions {
			if !strings.HasSuffix(in.Summary, ".") || len(in.Forms) == 0 || strings.HasSuffix(in.URL, "#") {
				t.Errorf("%+v", in)
			}
		}
	}
}
