package format

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/testkit/ptxastest"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
	"github.com/warpglass/warpglass/ptx/internal/text/paste"
	"github.com/warpglass/warpglass/ptx/internal/text/source"
)

const untidy = "// title\r\n\r\n\r\n.version 8.0 .target sm_80\n.global.b8 a[2]={ 1,2 };\n" +
	".visible .entry k( .param.u64 .ptr.global p,// first\n.param .u32 n) .maxntid 32,1,1 {\n\n.reg .b32 %r<3> ;.reg .pred p;\n" +
	"ld.param.u32 %r1,[ n + 0 ]; // load\n\t\tL : @ ! p bra   L; // again\n// own line\n{ call.uni (%r1),\n f,\n (\n%r2\n); }\n" +
	"what is ` this\nret;\n\n}.func f;"

const tidy = `// title

.version 8.0
.target sm_80
.global .b8 a[2] = {1, 2};
.visible .entry k(
    .param .u64 .ptr .global p,  // first
    .param .u32 n
)
.maxntid 32, 1, 1
{
    .reg .b32 %r<3>;
    .reg .pred p;
    ld.param.u32 %r1, [n+0];  // load
L:
    @!p bra      L;  // again
    // own line
    {
        call.uni     (%r1), f, (%r2);
    }
    what is ` + "`" + ` this
    ret;
}

.func f;
`

func TestLayout(t *testing.T) {
	if got := Text(untidy); got != tidy {
		t.Errorf("got:\n%s", got)
	}
}

func TestLongInitialisersAreWrapped(t *testing.T) {
	for line := range strings.Lines(Text(".global .b8 a[] = {" + strings.Repeat("100,", 500) + "0};")) {
		if len(line) > wrapColumn+3 {
			t.Errorf("a line has %d characters", len(line))
		}
	}
}

func tokensOf(text string) []string {
	var words []string
	scanner := syntax.NewScanner(text, 0)
	for token := scanner.Next(); token.Kind != syntax.EOF; token = scanner.Next() {
		words = append(words, strings.Join(strings.Fields(text[token.Start:token.End]), " "))
	}
	return words
}

// sameTree compares two trees apart from their positions, and returns the path to a difference.
func sameTree(a, b reflect.Value, seen map[uintptr]bool) (string, bool) {
	switch {
	case a.Type() == reflect.TypeFor[syntax.Span]() || a.Type() == reflect.TypeFor[*source.Text]():
	case a.Kind() == reflect.Pointer || a.Kind() == reflect.Interface:
		if a.IsNil() || b.IsNil() || a.Elem().Type() != b.Elem().Type() {
			return "", a.IsNil() && b.IsNil()
		}
		if a.Kind() == reflect.Pointer {
			if seen[a.Pointer()] {
				break
			}
			seen[a.Pointer()] = true
		}
		return sameTree(a.Elem(), b.Elem(), seen)
	case a.Kind() == reflect.Struct:
		for i := range a.NumField() {
			if path, same := sameTree(a.Field(i), b.Field(i), seen); !same && a.Type().Field(i).Name != "MnemonicAt" {
				return "." + a.Type().Field(i).Name + path, false
			}
		}
	case a.Kind() == reflect.Slice && a.Len() == b.Len():
		for i := range a.Len() {
			if path, same := sameTree(a.Index(i), b.Index(i), seen); !same {
				return fmt.Sprintf("[%d]%s", i, path), false
			}
		}
	default:
		return "", reflect.DeepEqual(a.Interface(), b.Interface())
	}
	return "", true
}

func roundTrip(t *testing.T, name, text string) {
	t.Helper()
	formatted := Text(text)
	if !slices.Equal(tokensOf(text), tokensOf(formatted)) {
		t.Fatalf("%s: tokens or comments changed", name)
	}
	var before, after diagnostic.List
	original := syntax.Parse(source.Plain(text), &before)
	if len(before.Items) > 0 {
		return
	}
	path, same := sameTree(reflect.ValueOf(original), reflect.ValueOf(syntax.Parse(source.Plain(formatted), &after)), map[uintptr]bool{})
	if !same || len(after.Items) > 0 {
		t.Errorf("%s: the module changed at %s: %v", name, path, after.Items)
	}
	if Text(formatted) != formatted {
		t.Errorf("%s: formatting again changes it again", name)
	}
}

func eachModule(t *testing.T, visit func(t *testing.T, name, text string)) {
	for _, module := range ptxastest.Modules(t) {
		visit(t, module.Name, module.Text)
	}
	t.Run("corpus", func(t *testing.T) {
		for _, name := range corpus.Glob(t, "wild/*.ptx", "pastes/*.ptx", "pastes/*.txt", "samples/*.txt", "*/*/kernel.ptx") {
			if pasted, err := paste.Read(corpus.Read(t, name)); err == nil && pasted.Kind == paste.PTX {
				visit(t, name, pasted.Text.Clean)
			}
		}
	})
}

func TestFormattingKeepsTheModule(t *testing.T) { eachModule(t, roundTrip) }

func TestPtxasStillAcceptsIt(t *testing.T) {
	ptxas, accepted := ptxastest.New(t), 0
	eachModule(t, func(t *testing.T, name, text string) {
		if after := ptxas.Check(Text(text)); after.Accepted {
			accepted++
		} else if ptxas.Check(text).Accepted {
			t.Errorf("%s: %s", name, after.Output)
		}
	})
	t.Logf("ptxas accepted %d formatted modules", accepted)
}

func FuzzFormat(f *testing.F) {
	f.Add(untidy)
	f.Add(".version 8.0\n.section .debug {\n.b8 1 }\n# 1\n.func f() { /* a\r\nb */ l: .branchtargets a; mov.b32 a, 1 ? 2 : - 3; }")
	f.Fuzz(func(t *testing.T, text string) {
		if !slices.Equal(tokensOf(text), tokensOf(Text(text))) {
			t.Fatal("tokens or comments changed")
		}
	})
}

func BenchmarkFormat(b *testing.B) {
	text := string(corpus.Read(b, "wild/nvcc10.2-344-kernels.ptx"))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Text(text)
	}
}
