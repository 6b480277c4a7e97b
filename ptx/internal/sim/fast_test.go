package sim

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/testkit/ptxastest"
)

const comparedThreads = 256

// awkwardInputs returns three 64-bit values for each thread, whose low halves are awkward too. Some
// warps have only ordinary floats, since one NaN sends a whole warp the slow way.
func awkwardInputs() string {
	r := rand.New(rand.NewPCG(1, 2))
	edges := []uint64{0, 1, 31, 32, 63, 64, 1 << 31, 1<<31 - 1, 1<<32 - 1, 1 << 63, 1<<63 - 1, 1<<64 - 1,
		0x7f800000, 0xff800000, 0x7fc00001, 0x00800000, 0x7f7fffff, 0x3f800000, 0x7ff << 52, 0xfff<<52 | 1, 0x3ff << 52}
	var data []byte
	for i := range 3 * comparedThreads {
		value := r.Uint64()
		switch warp := i / 3 / WarpSize; {
		case warp == 0: // (1 + 2^-12)² lies half way between two floats, and a tiny addend decides
			value = [3]uint64{0x3f800800, 0x3f800800, 0x10000000 | value&(1<<31)}[i%3]
		case warp < 3:
			value = value&0x807fffff_81ffffff | 0x3f800000_3e000000
		case r.IntN(3) > 0:
			value = edges[r.IntN(len(edges))]
		}
		data = binary.LittleEndian.AppendUint64(data, value)
	}
	return fmt.Sprintf(`"in": {"type": "u64", "base64": %q},`, base64.StdEncoding.EncodeToString(data))
}

// comparisonBody executes an instruction with a register for each operand, in place, under a guard
// and with constants, and folds each result into the thread's first input.
func comparisonBody(s *ptxastest.Sample) string {
	var names []string
	for i, o := range s.Operands {
		if o.Shape != isa.Value || o.Count > 0 || i > 3 || o.Types[0] != syntax.Pred && o.Types[0].Bits() != 32 && o.Types[0].Bits() != 64 {
			return ""
		}
		names = append(names, fmt.Sprintf("%%v%d_%d", o.Types[0].Bits(), i))
	}
	body := `.reg .pred %v1_<4>; .reg .b32 %v32_<4>; .reg .b64 %v64_<4>, %sum;
		ld.global.u64 %own, [inputs]; mad.wide.u32 %own, %t, 24, %own; and.b32 %r0, %t, 5; setp.ne.u32 %p, %r0, 0;`
	execute := func(guard string, replaced int, by string) {
		for i := 1; i < 4; i++ {
			body += fmt.Sprintf("ld.global.b64 %%v64_%d, [%%own+%d]; ld.global.b32 %%v32_%[1]d, [%%own+%[2]d]; setp.lt.s32 %%v1_%[1]d, %%v32_%[1]d, 0;", i, 8*i-8)
		}
		operands := append([]string{}, names...)
		operands[replaced] = by
		body += guard + s.Mnemonic + " " + strings.Join(operands, ", ") + ";\n"
		for i := range 2 {
			body += fmt.Sprintf("mad.lo.u64 %%sum, %%sum, 77, %%v64_%d; mad.wide.u32 %%sum, %%v32_%[1]d, 99, %%sum; @%%v1_%[1]d not.b64 %%sum, %%sum;", i)
		}
	}
	execute("", 0, names[0])
	execute("@%p ", 0, names[0])
	execute("", 0, strings.TrimSuffix(names[0], "0")+"1")
	if len(names) > 2 && s.Operands[2].Types[0] != syntax.Pred {
		for _, constant := range []string{"0", "5", "32", "64", "-1"} {
			execute("", 2, constant)
		}
	}
	return body + "st.global.b64 [%own], %sum;"
}

func TestFastPathsAgreeWithTheDefinitions(t *testing.T) {
	inputs, seen := awkwardInputs(), map[string]bool{}
	for _, s := range ptxastest.Samples(t) {
		op, _, _ := strings.Cut(s.Mnemonic, ".")
		byHand := strings.Contains(" setp fma mov and or xor not ", " "+op+" ") && strings.Count(s.Mnemonic, ".") <= 2
		if seen[s.Mnemonic] || !byHand && fastFormOf(s.Mnemonic).bind == nil && fastFormByConstant(s.Mnemonic).bind == nil {
			continue
		}
		body := comparisonBody(&s)
		if seen[s.Mnemonic] = body != ""; body == "" {
			continue
		}
		p := program{top: ".global .u64 inputs;", body: body, threads: comparedThreads, buffers: inputs, fields: `"globals": {"inputs": {"buffer": "in"}},`}
		fast, plain := p.start(t), p.start(t)
		plain.withoutFastPaths = true
		wantOutput(t, fast)
		wantOutput(t, plain)
		if !bytes.Equal(fast.buffers[0].data, plain.buffers[0].data) {
			t.Errorf("the fast path of %s differs", s.Mnemonic)
		}
	}
	if !seen["fma.rn.f32"] || !seen["shr.s32"] || !seen["selp.b64"] {
		t.Errorf("compared only %v", seen)
	}
}

// Terms are run as one only where no step between them is asked for, so stepping is their plain twin.
func TestJoinedTermsAgreeWithSingleSteps(t *testing.T) {
	p := program{
		top: ".global .u64 inputs; .shared .align 8 .b8 tile[6144];", threads: comparedThreads,
		buffers: awkwardInputs(), fields: `"globals": {"inputs": {"buffer": "in"}},`,
		body: `ld.global.u64 %own, [inputs]; mad.wide.u32 %own, %t, 24, %own; mov.u32 %r0, tile; mad.lo.u32 %r0, %t, 24, %r0;
			ld.global.f32 %f0, [%own]; ld.global.f32 %f1, [%own+8]; ld.global.f32 %f2, [%own+16];
			st.shared.f32 [%r0], %f0; st.shared.f32 [%r0+4], %f1; add.u32 %r1, %r0, 4;
			ld.shared.f32 %f3, [%r0]; ld.shared.f32 %f4, [%r1];
			ld.shared.f32 %f5, [%r0]; ld.shared.f32 %f6, [%r1]; fma.rn.f32 %f7, %f6, %f5, %f2;
			ld.shared.f32 %f3, [%r0+4]; ld.shared.f32 %f4, [%r1+-4]; fma.rn.f32 %f2, %f3, %f4, %f2;
			ld.shared.f32 %f0, [%r0]; ld.shared.f32 %f1, [%r0]; fma.rn.f32 %f0, %f0, %f1, %f0;
			st.global.v2.f32 [%own], {%f7, %f2}; st.global.v2.f32 [%own+8], {%f0, %f3}; st.global.v2.f32 [%own+16], {%f5, %f6};`,
	}
	joined, stepped, plain := p.start(t), p.start(t), p.start(t)
	plain.withoutFastPaths = true
	for range 50 {
		before := stepped.Steps()
		if stepped.Run(2); stepped.Steps() != before+2 {
			t.Fatalf("two steps went from %d to %d", before, stepped.Steps())
		}
	}
	wantOutput(t, plain)
	for _, m := range []*Device{joined, stepped} {
		wantOutput(t, m)
		if !bytes.Equal(m.buffers[0].data, plain.buffers[0].data) || m.Steps() != plain.Steps() || m.ThreadInstructions() != plain.ThreadInstructions() {
			t.Error("the results or the counts differ from those without fast paths")
		}
	}
}

func TestJoinedTermsCostWhatTheirLoadsDo(t *testing.T) {
	const terms = `ld.shared.f32 %f1, [%r0+4]; ld.shared.f32 %f2, [%r1+8]; fma.rn.f32 %f0, %f1, %f2, %f0;
		ld.shared.f32 %f1, [%r0+132]; ld.shared.f32 %f2, [%r1+12]; fma.rn.f32 %f0, %f1, %f2, %f0;`
	p := program{top: ".shared .align 8 .b8 tile[6144];", threads: WarpSize, body: `mov.u32 %r2, tile;
		mad.lo.u32 %r0, %t, 32, %r2; mad.lo.u32 %r1, %t, 4, %r2;
		mov.u32 %r3, 0; AGAIN: ld.shared.f32 %f3, [%r0]; ld.shared.f32 %f4, [%r1]; add.u32 %r3, %r3, 1;` + terms + `
		setp.lt.u32 %p, %r3, 3; @%p bra AGAIN;`}
	m := p.start(t)
	var requests, wavefronts, joined int
	m.Observe(&Observer{Request: func(_ *Exec, r *Request) {
		if r.Space == syntax.Shared {
			requests, wavefronts, joined = requests+1+r.Repeats, wavefronts+(1+r.Repeats)*r.Cost(), joined+r.Repeats
		}
	}})
	wantOutput(t, m)
	// Half of the loads have lanes 8 words apart, and so conflict 8 ways.
	if requests != 18 || wavefronts != 9*8+9 || joined == 0 {
		t.Errorf("%d requests, %d of them joined, take %d wavefronts; want 18, some and 81", requests, joined, wavefronts)
	}
}

func TestJoinedTermsStillFaultAtTheirOwnLine(t *testing.T) {
	const term = "ld.shared.f32 %%f1, [%%r0+%d]; ld.shared.f32 %%f2, [%%r1]; fma.rn.f32 %%f3, %%f1, %%f2, %%f3;\n"
	body := "mov.u32 %r0, tile; mov.u32 %r1, tile; AGAIN:" + fmt.Sprintf(term+term+term+term, 0, 4, 24, 8) + "add.u32 %r0, %r0, 4; bra AGAIN;"
	wantFault(t, program{top: ".shared .f32 tile[8];", body: body, threads: WarpSize}.start(t), OutOfBounds, "tile[8] is past the end")
}
