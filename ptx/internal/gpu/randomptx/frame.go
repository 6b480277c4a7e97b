package randomptx

import (
	"fmt"
	"strings"
)

// pool is the registers of one type that statements read and write, %r0 to %r7 for example.
type pool struct {
	letter byte
	kind   string
	count  int
	bytes  int
}

// Widest first, so that they lie aligned in the input and the output.
var pools = []pool{{'l', "b64", 4, 8}, {'d', "f64", 4, 8}, {'r', "b32", 8, 4}, {'f', "f32", 6, 4}, {'h', "b16", 4, 2}}

const predicates = 4

// observe returns code that folds a register into the checksum. A NaN counts as one value, because
// PTX leaves its payload open.
func observe(register string) string {
	const mix = "mad.lo.u32 %sum, %sum, 16777619, %seen; shf.l.wrap.b32 %sum, %sum, %sum, 5;"
	const fold = "mov.b64 {%seen, %upper}, %wide; mad.lo.u32 %seen, %upper, 31, %seen;"
	return strings.ReplaceAll(map[byte]string{
		'r': "mov.b32 %seen, @;",
		'h': "cvt.u32.u16 %seen, @;",
		'p': "selp.b32 %seen, 1, 2, @;",
		'l': "mov.b64 %wide, @;" + fold,
		'f': "testp.notanumber.f32 %nan, @; selp.b32 %seen, -1, @, %nan;",
		'd': "testp.notanumber.f64 %nan, @; selp.b64 %wide, -1, @, %nan;" + fold,
	}[register[1]], "@", register) + mix
}

func declarations() string {
	var code strings.Builder
	for _, p := range pools {
		fmt.Fprintf(&code, ".reg .%s %%%c<%d>;", p.kind, p.letter, p.count)
	}
	fmt.Fprintf(&code, ".reg .pred %%p<%d>, %%q, %%nan;", predicates)
	fmt.Fprintf(&code, ".reg .b32 %%t<4>, %%count<%d>, %%mask<%d>, %%sum, %%seen, %%upper, %%thread, %%mine;", maxDepth+1, maxDepth+1)
	fmt.Fprintf(&code, ".reg .b64 %%u<2>, %%wide, %%in, %%out, %%stack; .local .align 16 .b8 frame[%d];", privateBytes)
	return code.String()
}

// sharedSetUp needs the registers to have their values.
const sharedSetUp = `
	setp.lt.s32 %p0, %r0, %r1; setp.lt.u32 %p1, %r2, %r3; setp.gt.f32 %p2, %f0, %f1; setp.lt.s32 %p3, %r4, 0;
	mov.u64 %stack, frame;
	st.local.v4.b32 [%stack], {%r0, %r1, %r2, %r3}; st.local.v4.b32 [%stack+16], {%r4, %r5, %r6, %r7};
	mov.u32 %thread, %tid.x; mov.u32 %t0, private; mad.lo.u32 %mine, %thread, 32, %t0;`

// globalIndex leaves the thread's number in the grid in %t0.
const globalIndex = "mov.u32 %t0, %ctaid.x; mov.u32 %t1, %ntid.x; mov.u32 %t2, %tid.x; mad.lo.u32 %t0, %t0, %t1, %t2;"

func kernelPrologue() string {
	var code strings.Builder
	code.WriteString(globalIndex + "ld.param.u64 %in, [input]; ld.param.u64 %out, [output]; mov.u32 %sum, 0;")
	fmt.Fprintf(&code, "cvta.to.global.u64 %%out, %%out; mad.wide.u32 %%u0, %%t0, %d, %%in;", inputBytes)
	eachRegister(func(p pool, register string, offset int) {
		fmt.Fprintf(&code, "ld.%s %s, [%%u0+%d];", p.kind, register, offset)
	})
	// %mask0 names the lanes that exist, which in a block's last warp need not be all.
	code.WriteString(sharedSetUp + `
		st.shared.v2.b64 [%mine], {%l0, %l1}; st.shared.v2.b64 [%mine+16], {%l2, %l3};
		and.b32 %t2, %thread, -32; sub.u32 %t2, %t1, %t2; bmsk.clamp.b32 %mask0, 0, %t2;`)
	return code.String()
}

func kernelEpilogue() string {
	var code strings.Builder
	fmt.Fprintf(&code, "$done:\n%s mad.wide.u32 %%u0, %%t0, %d, %%out;", globalIndex, outputBytes)
	fmt.Fprintf(&code, "st.global.b32 [%%u0+%d], %%sum;", 4*totalWords)
	eachRegister(func(p pool, register string, offset int) {
		if p.kind[0] == 'f' {
			fmt.Fprintf(&code, "testp.notanumber.%s %%nan, %s; selp.b%s %[2]s, -1, %[2]s, %%nan;", p.kind, register, p.kind[1:])
		}
		fmt.Fprintf(&code, "st.global.%s [%%u0+%d], %s;", p.kind, 4*totalWords+outputBytes-inputBytes+offset, register)
	})
	return code.String() + "ret;"
}

func functionPrologue() string {
	var code strings.Builder
	code.WriteString("ld.param.b32 %sum, [first]; ld.param.b64 %u0, [rest]; ld.param.v2.b32 {%t0, %t1}, [rest+8];")
	eachRegister(func(p pool, register string, offset int) {
		code.WriteString(strings.NewReplacer("@", register, "#", fmt.Sprint(offset+3)).Replace(map[byte]string{
			'l': "mad.wide.s32 @, %t0, #, %u0;",
			'd': "mad.wide.s32 %u1, %t1, #, %u0; cvt.rn.f64.s64 @, %u1;",
			'r': "mad.lo.u32 @, %t0, #, %t1; xor.b32 %t0, @, %sum;",
			'f': "mad.lo.u32 %t1, %t1, #, %t0; cvt.rn.f32.s32 @, %t1;",
			'h': "mad.lo.u32 %t1, %t1, #, %sum; cvt.u16.u32 @, %t1;",
		}[p.letter]))
	})
	return code.String() + sharedSetUp
}

const functionEpilogue = "$done:\nst.param.b64 [result], %l0; st.param.v2.b32 [result+8], {%sum, %r0}; ret;"

func eachRegister(visit func(p pool, register string, offset int)) {
	offset := 0
	for _, p := range pools {
		for i := range p.count {
			visit(p, fmt.Sprintf("%%%c%d", p.letter, i), offset)
			offset += p.bytes
		}
	}
}
