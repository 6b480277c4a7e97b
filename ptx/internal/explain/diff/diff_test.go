package diff

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/testkit/ptxastest"
)

func longestCommon(a, b []int32) int {
	row := make([]int, len(b)+1)
	for _, x := range a {
		before := slices.Clone(row)
		for j, y := range b {
			if row[j+1] = max(row[j], before[j+1]); x == y {
				row[j+1] = before[j] + 1
			}
		}
	}
	return row[len(b)]
}

func randomSequence(random *rand.Rand, length int, symbols int32) []int32 {
	sequence := make([]int32, length)
	for k := range sequence {
		sequence[k] = random.Int32N(symbols)
	}
	return sequence
}

func TestAlignmentIsLongest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 2000 {
		limit := 20
		if round < 4 {
			limit = 8 * maxEdits
		}
		a, b := randomSequence(random, random.IntN(limit), 4), randomSequence(random, random.IntN(limit), 4)
		matches, last := align(a, b), match{-1, -1}
		for _, m := range matches {
			if m.a <= last.a || m.b <= last.b || a[m.a] != b[m.b] {
				t.Fatalf("%v and %v: %v is no alignment", a, b, matches)
			}
			last = m
		}
		if want := longestCommon(a, b); len(matches) != want && (limit < maxEdits || len(matches) < want/2) {
			t.Fatalf("%d and %d elements: %d match, want %d", len(a), len(b), len(matches), want)
		}
	}
}

func BenchmarkAlignUnrelated(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	x, y := randomSequence(random, 100_000, 1000), randomSequence(random, 100_000, 1000)
	for b.Loop() {
		align(x, y)
	}
}

func compareTexts(t *testing.T, before, after string) *Comparison {
	t.Helper()
	a, _ := reading.Open([]byte(before))
	b, _ := reading.Open([]byte(after))
	c, err := Compare(a, reading.Ref{}, b, reading.Ref{})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestNumberingIsIgnored(t *testing.T) {
	for _, module := range ptxastest.Modules(t) {
		renumbered := regexp.MustCompile(`(%r|%rd|%p|BB\d+_)(<?)([1-9]\d*)\b`).ReplaceAllString(module.Text, "$1$2${3}0")
		if c := compareTexts(t, module.Text, renumbered); c.Differences != 0 || len(c.Rows) < c.Before.Instructions || renumbered == module.Text {
			t.Errorf("%s: %d differences in %d rows", module.Name, c.Differences, len(c.Rows))
		}
	}
}

func TestDifferences(t *testing.T) {
	const before = `.version 8.0
.target sm_80
.address_size 64
.entry k(.param .u64 p) { .reg .b32 %r<9>; .reg .b64 %rd1; .reg .pred %p1;
ld.param.u64 %rd1, [p];
mov.u32 %r1, %tid.x;
A: mov.u32 %r2, %tid.y;
B: sub.s32 %r3, %r1, %r2;
setp.eq.s32 %p1, %r3, 7;
@%p1 bra A;
@!%p1 bra B;
st.global.u32 [%rd1], %r3;
ret; }`
	for _, c := range []struct{ edits, want string }{
		{"%r1, %r2;|%r2, %r1;", "changed sub.s32 %r3, %r2, %r1;"},
		{", 7|, 8", "changed setp.eq.s32 %p1, %r3, 8;"},
		{"bra A|bra B|bra B|bra A", "changed @%p1 bra B;changed @!%p1 bra A;"},
		{"st.global.u32 [%rd1], %r3|not.b32 %r4, %r3; st.global.u32 [%rd1], %r4", "added not.b32 %r4, %r3;"},
		{"st.global.u32 [%rd1], %r3;|", "removed "},
		{"k(|other(|u64 p|u64 q|[p]|[q]", ""},
	} {
		got := ""
		for _, row := range compareTexts(t, before, strings.NewReplacer(strings.Split(c.edits, "|")...).Replace(before)).Rows {
			if row.Kind != "same" {
				got += row.Kind + " " + row.After
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.edits, got, c.want)
		}
	}
	c := compareTexts(t, before, strings.Replace(before, "st.global.u32 [%rd1], %r3;", "", 1))
	if !slices.Contains(c.Mix, MixChange{"memory", 2, 1}) || c.After.Registers >= c.Before.Registers {
		t.Errorf("without the store: %+v, %+v and %+v", c.Mix, c.Before, c.After)
	}
}
