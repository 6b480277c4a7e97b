package cfg

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// sketch builds a function from one word per block: "-" runs on, "3" jumps to block 3, "?3" may,
// "1,2" is a brx.idx, and "ret", "?ret" and "trap" leave. All but a bare "ret!" do some work first.
func sketch(notation string) *syntax.Function {
	words := strings.Fields(notation)
	fn := &syntax.Function{}
	for i := range words {
		fn.Labels = append(fn.Labels, &syntax.Label{Name: "L" + strconv.Itoa(i)})
	}
	for i, word := range words {
		fn.Labels[i].Index = int32(len(fn.Code))
		word, bare := strings.CutSuffix(word, "!")
		if !bare {
			fn.Code = append(fn.Code, syntax.Instruction{Mnemonic: mnemonic("membar.gl")})
		}
		if word != "-" {
			fn.Code = append(fn.Code, terminator(word, fn.Labels))
		}
	}
	return fn
}

var sketched = []op.Code{op.Membar, op.Bra, op.Brx, op.Ret, op.Trap}

func mnemonic(text string) *syntax.Mnemonic {
	m := syntax.NewMnemonic(text)
	m.ID = int32(slices.Index(sketched, op.Named(m.Op)))
	return m
}

func build(fn *syntax.Function) *Graph { return Build(fn, sketched) }

func terminator(word string, labels []*syntax.Label) syntax.Instruction {
	reference := func(label *syntax.Label) syntax.Operand {
		return syntax.Operand{Kind: syntax.LabelRef, Detail: &syntax.Detail{Label: label}}
	}
	word, guarded := strings.CutPrefix(word, "?")
	in := syntax.Instruction{Mnemonic: mnemonic(word)}
	if guarded {
		in.Guard = &syntax.Operand{}
	}
	for target := range strings.SplitSeq(word, ",") {
		if n, err := strconv.Atoi(target); err == nil {
			in.Mnemonic, in.Operands = mnemonic("bra"), append(in.Operands, reference(labels[n]))
		}
	}
	if len(in.Operands) > 1 {
		list := &syntax.Label{Directive: &syntax.Directive{Args: in.Operands}}
		in.Mnemonic, in.Operands = mnemonic("brx.idx"), []syntax.Operand{{}, reference(list)}
	}
	return in
}

func describeEdges(g *Graph) string {
	var words []string
	for _, b := range g.Blocks {
		for _, e := range b.Succs {
			words = append(words, strings.TrimSuffix(fmt.Sprint(e.From, ">", e.To, e.Kind.String(), e.Cases), "[]"))
		}
	}
	return strings.Join(words, " ")
}

func TestEdges(t *testing.T) {
	for notation, want := range map[string]string{
		"":              "",
		"- - ret":       "",
		"?2 - ret":      "0>2taken 0>1fall 1>2next",
		"?ret 0":        "0>1fall 1>0jump",
		"?0":            "0>0taken 0>1fall",
		"1,2,1 ret ret": "0>1case[0 2] 0>2case[1]",
		"bra ret":       "",
	} {
		if got := describeEdges(build(sketch(notation))); got != want {
			t.Errorf("%q has edges %q, want %q", notation, got, want)
		}
	}
}

func TestPostDominatorAndRejoin(t *testing.T) {
	for _, c := range []struct {
		name, notation  string
		postDom, rejoin int32
	}{
		{"diamond", "?2 3 - ret", 3, 3},
		{"two returns", "?2 ret ret", None, None},
		{"guarded return in one arm", "?3 ?ret 4 - ret", None, 4},
		{"branch to the return in one arm", "?3 ?5 4 - - ret!", 5, 4},
		{"failed assertion in one arm", "?3 ?3 trap ret", None, 3},
		{"diamond in an endless loop", "?2 3 - 0", 3, 3},
	} {
		g := build(sketch(c.notation))
		if postDom, rejoin := g.PostDom.Parent[0], g.Blocks[0].Rejoin; postDom != c.postDom || rejoin != c.rejoin {
			t.Errorf("%s: post-dominator %d and rejoin %d, want %d and %d", c.name, postDom, rejoin, c.postDom, c.rejoin)
		}
	}
}

func TestLoops(t *testing.T) {
	for notation, want := range map[string]string{
		"- ?1 ret":     "[1]",
		"?0 ?0 ret":    "[0 1]",
		"- ?1 ?0 ret":  "[0 1 2] [1]",
		"?2 - ?1 ret":  "irreducible [2 1]",
		"ret - 1":      "[1]",
		"- ?0 ret 1":   "[0 1]",
		"?2 ?1 ?2 ret": "[1] [2]",
	} {
		var got []string
		for _, loop := range build(sketch(notation)).Loops {
			if loop.Irreducible {
				got = append(got, "irreducible")
			}
			got = append(got, fmt.Sprint(loop.Blocks))
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%q has loops %s, want %s", notation, got, want)
		}
	}
}

func randomNotation(r *rand.Rand, n int) string {
	words := make([]string, n)
	for i := range words {
		a, b := strconv.Itoa(r.IntN(n)), strconv.Itoa(r.IntN(n))
		choices := []string{"-", a, "?" + a, "?" + a, "?" + a, "?" + a, a + "," + b, "?ret", "ret", "ret!"}
		words[i] = choices[r.IntN(len(choices))]
	}
	return strings.Join(words, " ")
}

// reached returns the blocks that one or more edges lead to from a block, through allowed ones.
func reached(g *Graph, from int32, allowed func(int32) bool) map[int32]bool {
	seen := map[int32]bool{}
	for work := []int32{from}; len(work) > 0; work = work[1:] {
		for _, e := range g.Blocks[work[0]].Succs {
			if !seen[e.To] && allowed(e.To) {
				seen[e.To], work = true, append(work, e.To)
			}
		}
	}
	return seen
}

func canLeave(g *Graph, from, avoiding int32) bool {
	blocks := reached(g, from, func(b int32) bool { return b != avoiding })
	blocks[from] = true
	for b := range blocks {
		if g.Blocks[b].Leaves != Stays {
			return true
		}
	}
	return false
}

func checkDominators(t *testing.T, g *Graph) {
	n := int32(len(g.Blocks))
	endless := false
	for b := range n {
		endless = endless || !canLeave(g, b, None)
	}
	for a := range n {
		without := reached(g, 0, func(b int32) bool { return b != a })
		for b := range n {
			if want := g.Blocks[b].Reachable && (a == 0 || a == b || b != 0 && !without[b]); g.Dom.Dominates(a, b) != want {
				t.Errorf("%d dominates %d: want %v", a, b, want)
			}
			if want := a == b || !canLeave(g, b, a); (!endless || a == b) && g.PostDom.Dominates(a, b) != want {
				t.Errorf("%d post-dominates %d: want %v", a, b, want)
			}
		}
	}
}

// checkLoops tests the definition: a loop is a strong component of its parent less the parent's header.
func checkLoops(t *testing.T, g *Graph) {
	within := func(loop int32) func(int32) bool {
		return func(b int32) bool { return loop == None || g.InLoop(b, loop) && b != g.Loops[loop].Header }
	}
	for i, loop := range g.Loops {
		sideEntry := false
		for b := range int32(len(g.Blocks)) {
			want := reached(g, loop.Header, within(loop.Parent))[b] && reached(g, b, within(loop.Parent))[loop.Header]
			if g.InLoop(b, int32(i)) != want || slices.Contains(loop.Blocks, b) != want {
				t.Errorf("loop %d holds %d: want %v", i, b, want)
			}
			sideEntry = sideEntry || want && !g.Dom.Dominates(loop.Header, b)
		}
		if g.Blocks[loop.Header].Reachable && loop.Irreducible != sideEntry {
			t.Errorf("loop %d is irreducible: want %v", i, sideEntry)
		}
	}
	for i, b := range g.Blocks {
		if inner := within(b.Loop); inner(int32(i)) && reached(g, int32(i), inner)[int32(i)] {
			t.Errorf("block %d is on a cycle that is no loop", i)
		}
	}
}

func TestAgreesWithDefinitions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		notation := randomNotation(r, 1+r.IntN(12))
		g := build(sketch(notation))
		checkDominators(t, g)
		checkLoops(t, g)
		if t.Failed() {
			t.Fatalf("in %q", notation)
		}
	}
}

func nested(depth int) string {
	var text strings.Builder
	text.WriteString(strings.Repeat("- ", depth))
	for i := depth - 1; i >= 0; i-- {
		fmt.Fprintf(&text, "?%d ", i)
	}
	return text.String() + "ret"
}

func TestDeepNest(t *testing.T) {
	const depth = 20000
	g := build(sketch(nested(depth)))
	if len(g.Loops) != depth || g.Loops[depth-1].Depth != depth || len(g.LoopExits(0)) != 1 {
		t.Errorf("found %d loops, want a nest of %d with one exit", len(g.Loops), depth)
	}
}

func BenchmarkBuild(b *testing.B) {
	for _, n := range []int{5000, 50000} {
		fn := sketch(randomNotation(rand.New(rand.NewPCG(1, 2)), n))
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			for b.Loop() {
				build(fn)
			}
		})
	}
}
