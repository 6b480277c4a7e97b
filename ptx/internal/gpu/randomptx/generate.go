package randomptx

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
)

const maxDepth = 3

// The programs of this many seeds hold nothing of assembled, so that PTX alone fixes their results.
const plainSeeds = 5000

// scope says which statements are well defined at a place in the program.
type scope struct {
	depth      int
	inKernel   bool
	wholeBlock bool     // every thread of the block gets here equally often
	wholeWarps bool     // so does every lane of a warp, and no warp is partial
	mask       string   // a register naming the lanes that get here together, if they are known
	exits      []string // labels to which some lanes may jump early
}

type generator struct {
	*rand.Rand
	functions int // defined so far, and so callable
	labels    int
	// aside draws the statements of assembled, so that they leave the rest of a seed's program as it is.
	aside *generator
}

// Generate returns the program of a seed. It is the same on every platform.
func Generate(seed uint64) *Program {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	if seed >= plainSeeds {
		g.aside = &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
	}
	p := &Program{Blocks: 1 + g.IntN(2), Threads: pick(g, []int{32, 32, 64, 64, 96, maxThreads, 20, 45})}
	for range p.Blocks * p.Threads {
		eachRegister(func(of pool, _ string, _ int) {
			p.Input = append(p.Input, binary.LittleEndian.AppendUint64(nil, g.value(of.letter))[:of.bytes]...)
		})
	}
	for range g.IntN(3) {
		p.functions = append(p.functions, g.block(scope{depth: 1, exits: []string{"$done"}}, 3+g.IntN(6)))
		g.functions++
	}
	p.kernel = g.block(scope{inKernel: true, wholeBlock: true, wholeWarps: p.Threads%32 == 0, mask: "%mask0"}, 10+g.IntN(20))
	return p
}

func pick[T any](g *generator, choices []T) T { return choices[g.IntN(len(choices))] }

// value returns bits for a register of a pool: an edge case, any bits at all, or an everyday number.
func (g *generator) value(letter byte) uint64 {
	switch choice := g.IntN(4); {
	case choice == 0:
		return pick(g, map[byte][]uint64{'r': edges32, 'h': edges32, 'l': edges64, 'f': edgesF32, 'd': edgesF64}[letter])
	case choice == 1:
		return g.Uint64()
	case letter == 'f':
		return uint64(math.Float32bits(float32(g.Int64N(1<<24)-1<<23) / (1 << 18)))
	case letter == 'd':
		return math.Float64bits(float64(g.Int64N(1<<53)-1<<52) / (1 << 44))
	}
	return uint64(int64(g.Uint64()) >> g.IntN(64))
}

func (g *generator) block(s scope, length int) (statements []*statement) {
	for range length {
		statements = append(statements, g.statement(s))
		if g.aside != nil && g.aside.IntN(5) == 0 {
			statements = append(statements, &statement{before: g.aside.expand(pick(g.aside, assembled), s)})
		}
	}
	return statements
}

func (g *generator) statement(s scope) *statement {
	nests := s.depth < maxDepth
	switch n := g.IntN(100); {
	case n < 6 && nests:
		return g.branch(s)
	case n < 12 && nests:
		return g.loop(s)
	case n < 14 && nests:
		return g.multiway(s)
	case n < 19 && len(s.exits) > 0:
		return &statement{before: g.expand(pick(g, conditions)+"@%q bra "+pick(g, s.exits)+";", s)}
	case n >= 19 && n < 23 && g.functions > 0:
		return g.call(s)
	}
	return &statement{before: g.expand(pick(g, g.templates(s)), s)}
}

func (g *generator) templates(s scope) []string {
	switch n := g.IntN(100); {
	case n < 10:
		return privateMemory
	case n < 13 && s.inKernel:
		return globalMemory
	case n >= 13 && n < 21 && s.mask != "":
		return someLanes
	case n >= 21 && n < 29 && s.wholeWarps:
		return allLanes
	case n >= 29 && n < 36 && s.wholeBlock:
		return wholeBlock
	}
	return arithmetic
}

func (g *generator) label() string {
	g.labels++
	return fmt.Sprintf("$L%d", g.labels)
}

// diverged returns the scope inside a construct that only some lanes enter.
func (s scope) diverged() scope {
	return scope{depth: s.depth + 1, inKernel: s.inKernel, exits: s.exits}
}

// split returns the scope of the lanes for which predicate holds, and the code that finds their mask.
func (s scope) split(predicate string) (scope, string) {
	inner := s.diverged()
	if s.mask == "" {
		return inner, ""
	}
	inner.mask = fmt.Sprintf("%%mask%d", inner.depth)
	return inner, fmt.Sprintf("vote.sync.ballot.b32 %s, %s, %s;", inner.mask, predicate, s.mask)
}

func (g *generator) branch(s scope) *statement {
	otherwise, end := g.label(), g.label()
	inner, ballot := s.split("%q")
	complement := ""
	if s.mask != "" {
		complement = fmt.Sprintf("xor.b32 %s, %[1]s, %s;", inner.mask, s.mask)
	}

	return &statement{
		before: g.expand(pick(g, conditions), s) + ballot + "@!%q bra " + otherwise + ";",
		body: append(append(g.block(inner, 1+g.IntN(4)),
			&statement{before: "bra " + end + ";" + otherwise + ":\n" + complement, fixed: true}),
			g.block(inner, g.IntN(4))...),
		after: end + ":\n",
	}
}

func (g *generator) loop(s scope) *statement {
	top, next, end := g.label(), g.label(), g.label()
	counter := fmt.Sprintf("%%count%d", s.depth)
	start := g.expand("and.b32 "+counter+", <#r|#r|%sum|%thread>, <3|3|7>;", s)
	test := "setp.gt.s32 %q, " + counter + ", 0;"
	inner := s.diverged()
	switch kind := g.IntN(4); {
	case kind == 0: // the same trips for all, so that whatever was allowed still is
		start = fmt.Sprintf("mov.u32 %s, %%ctaid.x; add.u32 %[1]s, %[1]s, %d;", counter, 1+g.IntN(3))
		inner = s
		inner.depth++
	case kind == 1 && s.mask != "": // the lanes keep track of which of them are still looping
		inner, _ = s.split("%q")
		start += fmt.Sprintf("mov.b32 %s, %s;", inner.mask, s.mask)
		test += fmt.Sprintf("vote.sync.ballot.b32 %s, %%q, %[1]s;", inner.mask)
	default:
		inner.exits = append([]string{next, end}, s.exits...)
	}
	return &statement{
		before: start + top + ":\n" + test + "@!%q bra " + end + ";",
		body:   g.block(inner, 2+g.IntN(4)),
		after:  fmt.Sprintf("%s:\nsub.s32 %s, %[2]s, 1; bra %s; %s:\n", next, counter, top, end),
	}
}

// multiway makes a switch of four cases, some of which fall through.
func (g *generator) multiway(s scope) *statement {
	table, end := g.label(), g.label()
	cases := []string{g.label(), g.label(), g.label(), g.label()}
	result := &statement{
		before: g.expand(fmt.Sprintf("and.b32 %%t0, #r, 3; %s: .branchtargets %s; brx.idx %%t0, %[1]s;", table, strings.Join(cases, ", ")), s),
		after:  end + ":\n",
	}
	for _, label := range cases {
		result.body = append(result.body, &statement{before: label + ":\n", fixed: true})
		result.body = append(result.body, g.block(s.diverged(), 1+g.IntN(2))...)
		if g.IntN(3) > 0 {
			result.body = append(result.body, &statement{before: "bra " + end + ";"})
		}
	}
	return result
}

func (g *generator) call(s scope) *statement {
	const arguments = "(argument0, argument1)"
	call := fmt.Sprintf("call (returned), helper%d, %s", g.IntN(g.functions), arguments)
	if g.functions > 1 && g.IntN(2) == 0 {
		signature := g.label()
		call = "mov.u64 %u0, helper0; mov.u64 %u1, helper1; selp.b64 %u0, %u0, %u1, #p;" +
			signature + ": " + prototype + "; call (returned), %u0, " + arguments + ", " + signature
	}
	return &statement{before: g.expand(strings.Replace(callTemplate, "CALL", call, 1), s)}
}

var (
	choicePattern = regexp.MustCompile(`<[^<>]*>`)
	holePattern   = regexp.MustCompile(`#\w|~`)
)

// expand fills a template's holes, and adds the code that observes its results.
func (g *generator) expand(template string, s scope) string {
	template = choicePattern.ReplaceAllStringFunc(template, func(choices string) string {
		return pick(g, strings.Split(choices[1:len(choices)-1], "|"))
	})
	observers := ""
	code := holePattern.ReplaceAllStringFunc(template, func(hole string) string {
		switch letter := hole[len(hole)-1]; {
		case letter == '~':
			return pick(g, []string{"rn", "rn", "rz", "rm", "rp"})
		case letter == 'm':
			return s.mask
		case letter < 'a':
			register := g.register(letter - 'A' + 'a')
			observers += observe(register)
			return register
		default:
			return g.operand(letter)
		}
	})
	return code + observers
}

func (g *generator) register(letter byte) string {
	count := predicates
	for _, p := range pools {
		if p.letter == letter {
			count = p.count
		}
	}
	return fmt.Sprintf("%%%c%d", letter, g.IntN(count))
}

func (g *generator) operand(hole byte) string {
	letter, mayBeConstant := map[byte]byte{'i': 'r', 'j': 'l', 'x': 'f', 'y': 'd'}[hole]
	switch {
	case !mayBeConstant:
		return g.register(hole)
	case g.IntN(4) > 0:
		return g.register(letter)
	case letter == 'r':
		return fmt.Sprint(int32(g.value(letter)))
	case letter == 'l':
		return fmt.Sprintf("%#x", g.value(letter))
	case letter == 'f':
		return fmt.Sprintf("0f%08X", uint32(g.value(letter)))
	}
	return fmt.Sprintf("0d%016X", g.value(letter))
}
