package validate

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/testkit/ptxastest"
)

var (
	mutations = flag.Int("mutations", 300, "how many mutated modules to compare with ptxas")
	seed      = flag.Uint64("seed", 1, "the seed of the mutations")
	mutated   = flag.String("corpus", "", "mutate the corpus's modules that match these patterns, such as \"wild/*.ptx\", instead")
)

// mutator makes one slip of the kinds that people make, in a valid module.
type mutator struct {
	*rand.Rand
	text   string
	tokens []syntax.Token
}

func newMutator(random *rand.Rand, text string) *mutator {
	m := &mutator{Rand: random, text: text}
	scanner := syntax.NewScanner(text, 0)
	for token := scanner.Next(); token.Kind != syntax.EOF; token = scanner.Next() {
		if text[token.Start:token.End] == ".section" { // debug data is passed over, not checked
			break
		}
		if token.Kind != syntax.CommentToken {
			m.tokens = append(m.tokens, token)
		}
	}
	return m
}

func pick[T any](m *mutator, from []T) T { return from[m.IntN(len(from))] }

func (m *mutator) word(token syntax.Token) string { return m.text[token.Start:token.End] }

func (m *mutator) token(wanted func(syntax.Token) bool) syntax.Token {
	for {
		if token := pick(m, m.tokens); wanted(token) {
			return token
		}
	}
}

func (m *mutator) isMnemonic(token syntax.Token) bool {
	op, _, dotted := strings.Cut(m.word(token), ".")
	return dotted && isa.Entries(op) != nil
}

func (m *mutator) isOperand(token syntax.Token) bool {
	return token.Kind == syntax.NumberToken || token.Kind == syntax.WordToken && !m.isMnemonic(token)
}

// mutate returns the span to replace and its replacement.
func (m *mutator) mutate() (syntax.Span, string) {
	token := pick(m, m.tokens)
	line := syntax.Span{Start: int32(strings.LastIndexByte(m.text[:token.Start], '\n') + 1), End: token.Start}
	line.End += int32(max(strings.IndexByte(m.text[token.Start:], '\n'), 0))
	switch word := m.word(token); m.IntN(12) {
	case 0:
		return line, ""
	case 1:
		return line, m.text[line.Start:line.End] + "\n" + m.text[line.Start:line.End]
	case 2:
		return token.Span, ""
	case 3:
		return token.Span, m.word(pick(m, m.tokens))
	case 4:
		at := m.IntN(len(word))
		return token.Span, word[:at] + pick(m, []string{"", "x", "1", word[at:at+1] + word[at:at+1]}) + word[at+1:]
	case 5, 6:
		return m.token(m.isOperand).Span, m.word(m.token(m.isOperand))
	case 7:
		return m.token(m.isOperand).Span, pick(m, []string{"0", "-1", "300", "1.5", "0f3F800000", "%tid.x", "_", "%r1, %r1", "[%rd1]", "{%r1, %r1}"})
	case 8:
		return m.mutateHeader()
	}
	token = m.token(m.isMnemonic)
	return token.Span, m.mutateMnemonic(strings.Split(m.word(token), "."))
}

func (m *mutator) mutateHeader() (syntax.Span, string) {
	if m.IntN(2) == 0 {
		return m.tokens[1].Span, pick(m, []string{"3.2", "6.0", "6.3", "7.0", "7.4", "7.8", "8.0", "8.5", "9.2"})
	}
	return m.tokens[3].Span, pick(m, []string{"sm_30", "sm_52", "sm_61", "sm_70", "sm_75", "sm_80", "sm_89", "sm_90", "sm_90a", "sm_100a", "sm_120"})
}

var commonModifiers = strings.Fields("b8 b16 b32 b64 u8 u16 u32 u64 s16 s32 s64 f16 f32 f64 pred rn rz rzi ftz sat approx lo hi wide uni global shared local const param volatile v2 v4")

func (m *mutator) mutateMnemonic(parts []string) string {
	at, other := 1+m.IntN(len(parts)-1), pick(m, commonModifiers)
	if own := isa.Modifiers(parts[0]); m.IntN(2) == 0 {
		other = pick(m, own)
	}
	switch m.IntN(6) {
	case 0:
		parts = slices.Delete(parts, at, at+1)
	case 1:
		parts = slices.Insert(parts, at, other)
	case 2:
		parts[at], parts[len(parts)-1] = parts[len(parts)-1], parts[at]
	case 3:
		parts[0] = pick(m, isa.Opcodes())
	default:
		parts[at] = other
	}
	return strings.Join(parts, ".")
}

func validModules(t *testing.T, ptxas *ptxastest.Assembler) []string {
	const largest = 30 << 10 // ptxas takes long over larger ones
	var texts []string
	for _, name := range corpus.Glob(t, strings.Fields(*mutated)...) {
		if text := string(corpus.Read(t, name)); len(text) <= largest && ptxas.Assemble(text).Accepted {
			texts = append(texts, text)
		}
	}
	if *mutated == "" {
		for _, module := range ptxastest.Modules(t) {
			texts = append(texts, module.Text)
		}
	}
	return texts
}

func TestMutationsGetTheVerdictOfPtxas(t *testing.T) {
	ptxas, random := ptxastest.New(t), rand.New(rand.NewPCG(*seed, 0))
	var mutators []*mutator
	for _, text := range validModules(t, ptxas) {
		if m := newMutator(random, text); slices.ContainsFunc(m.tokens, m.isMnemonic) {
			mutators = append(mutators, m)
		}
	}
	agreed, accepted := 0, 0
	for i := range *mutations {
		m := mutators[i%len(mutators)]
		span, replacement := m.mutate()
		text := m.text[:span.Start] + replacement + m.text[span.End:]
		verdict, ours := ptxas.Check(text), errorsByLine(text)
		if verdict.Accepted {
			verdict = ptxas.Assemble(text)
		}
		line := strings.Split(text, "\n")[strings.Count(text[:span.Start], "\n")]
		switch {
		case verdict.Accepted == (len(ours) == 0):
			agreed++
		case verdict.Accepted:
			t.Errorf("rejected what ptxas accepts: %q (was %q): %v", line, m.text[span.Start:span.End], ours)
		default:
			t.Logf("accepted what ptxas rejects: %q (was %q): %.200q", line, m.text[span.Start:span.End], verdict.Output[strings.LastIndexByte(verdict.Output, '/')+1:])
		}
		if verdict.Accepted {
			accepted++
		}
	}
	t.Logf("agreed on %d of %d mutations, of which ptxas accepted %d, in %d modules", agreed, *mutations, accepted, len(mutators))
	if agreed*100 < *mutations*98 {
		t.Error("that is less than 98%")
	}
}
