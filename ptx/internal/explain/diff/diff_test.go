package diff

import (
	"fmt"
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
			row[j+1] = max(row[j], before[j+1])
			if x == y {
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
		{"bra A|bra C|st.global|C: st.global", "removed changed @%p1 bra C;added C:"},
		{"k(|other(|u64 p|u64 q|[p]|[q]", ""},
	} {
		got := ""
		for _, row := range compareTexts(t, before, strings.NewReplacer(strings.Split(c.edits, "|")...).Replace(before)).Rows {
			if row.Kind != "same" {
				got += string(row.Kind) + " " + row.After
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

const wholeModule = `.version 8.0
.target sm_80
.address_size 64
.const .align 4 .b8 table[20] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20};
.global .u32 far = 5;
.global .u64 near = generic(far);
.visible .global .u32 idle = 9;
.func even();
.func leaf() { .reg .b32 %r1; mov.u32 %r1, 41; ret; }
.func odd() { call even; call leaf; ret; }
.func even() { call odd; ret; }
.visible .entry _Z1ki(.param .s32 n) .maxntid 256 .minnctapersm 2
{ .reg .b32 %r<9>; .reg .b64 %rd<3>; .reg .pred %p1; .reg .b16 narrow;
.shared .align 8 .b8 tile[128];
ld.const.u32 %r1, [table];
ld.global.u64 %rd1, [near];
ld.global.s8 narrow, [%rd1];
mov.u64 %rd2, tile;
cases: .branchtargets A, B;
brx.idx %r1, cases;
A: call even;
B: .pragma "nounroll";
setp.eq.s32 %p1, %r1, 7;
add.s32 %r1, %r1, 1;
@%p1 bra B;
ret; }`

func TestEveryChangeOfMeaningShows(t *testing.T) {
	for edit, want := range map[string]string{
		"18, 19|18, 0":                      "table[20] = {…, 16, 17, 18, 0, 20};",
		"far = 5|far = 6":                   "points to",
		"%r1, 41|%r1, 42":                   ".func even this function",
		"maxntid 256|maxntid 128":           ".maxntid 128",
		"maxntid|reqntid":                   ".reqntid 256",
		"minnctapersm 2|minnctapersm 4":     ".minnctapersm 4",
		".minnctapersm 2|.maxnreg 32":       ".maxnreg 32",
		"tile[128]|tile[256]":               "tile[256]",
		".align 8|.align 16":                ".align 16",
		".shared|.local":                    ".local",
		".s32 n|.u32 n":                     ".u32 n",
		"sm_80|sm_90":                       ".target sm_90",
		"8.0|8.1":                           ".version 8.1",
		".visible .entry|.entry":            ".entry _Z1ki",
		".b16 narrow|.b32 narrow":           "ld.global.s8",
		"A, B|B, A":                         "another place",
		"bra B|bra A":                       "another place",
		`.pragma "nounroll";|`:              "removed",
		"add.s32 %r1, %r1|add.s32 %r2, %r1": "add.s32 %r2, %r1, 1; uses another value",
	} {
		from, to, _ := strings.Cut(edit, "|")
		got := ""
		for _, row := range compareTexts(t, wholeModule, strings.Replace(wholeModule, from, to, 1)).Rows {
			if row.Kind != Same {
				got += string(row.Kind) + " " + row.After + " " + row.Note + "\n"
			}
		}
		if !strings.Contains(got, want) || strings.Count(got, "\n") > 3 {
			t.Errorf("%s: got %q, want %q", edit, got, want)
		}
	}
}

func TestWholeDocuments(t *testing.T) {
	before, _ := reading.Open([]byte(wholeModule + ".entry gone() { ret; }"))
	after, _ := reading.Open([]byte(strings.NewReplacer("_Z1ki", "_Z1kj", "idle = 9", "idle = 8").Replace(wholeModule) + ".func other() { ret; }"))
	r := CompareAll(before, after)
	if len(r.Functions) != 4 || r.Functions[3].After.Name != "_Z1kj" || slices.ContainsFunc(r.Functions, func(c *Comparison) bool { return c.Differences > 0 }) {
		t.Errorf("pairs: %+v", r.Functions)
	}
	if got := fmt.Sprint(r.OnlyBefore, r.OnlyAfter, len(r.Elsewhere), r.Elsewhere[0].After); got != "[gone] [other] 1.visible .global .u32 idle = 8;" {
		t.Error(got)
	}
}

func BenchmarkChainOfCalls(b *testing.B) {
	for _, n := range []int{3000, 30000} {
		text := []byte(".version 8.0\n.target sm_80\n.func f0() { ret; }\n")
		for i := range n {
			text = fmt.Appendf(text, ".func f%d() { call f%d; ret; }\n", i+1, i)
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				before, _ := reading.Open(text)
				after, _ := reading.Open(text)
				CompareAll(before, after)
			}
		})
	}
}
