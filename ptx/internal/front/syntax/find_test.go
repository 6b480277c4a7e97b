package syntax_test

import (
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/text/names"
)

func TestFind(t *testing.T) {
	const (
		saxpy     = "_Z5saxpyifPKfPf"
		reduce256 = "_ZN4demo6reduceILj256EEEvPKf"
		reduce128 = "_ZN4demo6reduceILj128EEEvPKf"
		fillInt   = "_Z4fillPi"
		fillFloat = "_Z4fillPf"
		scan      = "_ZN3cub2v24scanINS0_3SumELb1ELc7EEEvPj" // cub::v2::scan<cub::v2::Sum, true, (char)7>(unsigned int*)
		hidden    = "_ZN12_GLOBAL__N_16hiddenEv"
		tagged    = "_ZN8__main__3addB2v1Ei"
		helper    = "_Z6helperv"
	)
	module := &syntax.Module{}
	for _, symbol := range []string{helper, "_ZN6detail5saxpyEv", saxpy, reduce256, reduce128, fillInt, fillFloat, scan, hidden, tagged, "_ZN1a1kEv", "_ZN1b1kEv", "plain"} {
		module.Functions = append(module.Functions, &syntax.Function{Name: symbol, HasBody: true, Entry: len(module.Functions) > 1})
	}
	for name, want := range map[string]string{
		"": saxpy, saxpy: saxpy, "saxpy": saxpy, "::saxpy": saxpy, "__global__ void saxpy (int, float, const float *, float *)": saxpy,
		"reduce<256>": reduce256, "demo :: reduce < 128u >": reduce128, "void demo::reduce<(unsigned int)256>(const float *)": reduce256,
		"fill(int*)": fillInt, "fill(float *)": fillFloat, "hidden": hidden, "add": tagged, "helper": helper, "plain": "plain", "b::k": "_ZN1b1kEv",
		"scan": scan, "cub::scan": scan, "cub::v2::scan<…>": scan, "scan<Sum,1,7>": scan, "scan<cub::Sum, true, 7>(unsigned *)": scan,
		"reduce":    "\n  demo::reduce<128u>\n  demo::reduce<256u>",
		"fill":      "\n  fill(float*)\n  fill(int*)",
		"k":         "\n  a::k\n  b::k",
		"reduce<2>": "", "reduce<": "", "sax": "", "demo": "", "other::saxpy": "", "Sum": "", "(": "", " ": "", "fill(": "",
	} {
		// A kernel that two modules define is still one kernel.
		_, f, err := syntax.FindFunction([]*syntax.Module{module, module}, name)
		got := ""
		if f != nil {
			got = f.Name
		} else if err != nil {
			_, got, _ = strings.Cut(err.Error(), "is ambiguous; name one of these:")
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("_ZN4demo6reduceILj256EEEvPKf", "demo::reduce<(int)256>(const float *)")
	f.Fuzz(func(t *testing.T, symbol, typed string) {
		modules := []*syntax.Module{{Functions: []*syntax.Function{{Name: symbol, HasBody: true, Entry: true}}}}
		if _, _, err := syntax.FindFunction(modules, typed); err != nil {
			t.Errorf("one kernel is ambiguous: %v", err)
		}
		if _, found, _ := syntax.FindFunction(modules, names.Full(symbol)); found == nil {
			t.Errorf("%q is not found by its full name", symbol)
		}
	})
}
