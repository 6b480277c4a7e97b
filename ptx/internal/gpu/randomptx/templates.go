package randomptx

// Templates are PTX with holes:
//
//	#r #l #h #f #d #p   a register of 32, 64 or 16 bits, of f32 or f64, or a predicate
//	#R #L #H #F #D #P   the same, as a result that joins the checksum
//	#i #j #x #y         a constant or a register of 32 bits, 64 bits, f32 or f64
//	#m                  the mask of the lanes that execute the statement
//	<a|b|c>             one of these
//	~                   a rounding mode
//
// %t0 to %t3, %u0, %u1 and %q are scratch. No template divides by zero, reads the bits of a NaN,
// or reads a lane that is not taking part.
var arithmetic = []string{
	"<add|sub>.<s32|u32|sat.s32> #R, #r, #i;",
	"<mul|mul24>.<lo|hi>.<s32|u32> #R, #r, #i;",
	"<mad|mad24>.<lo.s32|lo.u32|hi.s32|hi.u32|hi.sat.s32> #R, #r, #i, #r;",
	"<min|max>.<s32|u32> #R, #r, #i;",
	"<abs|neg>.s32 #R, #r;",
	"sad.<s32|u32> #R, #r, #i, #r;",
	"or.b32 %t0, #r, 1; <div|rem>.u32 #R, #r, %t0;",
	"shl.b32 %t0, #r, 2; or.b32 %t0, %t0, 2; <div|rem>.s32 #R, #r, %t0;",
	"<div|rem>.<s32|u32> #R, #r, <3|7|10|16|641|1000|-5>;",
	"<and|or|xor>.b32 #R, #r, #i;",
	"<not|cnot|brev|popc|clz>.b32 #R, #r;",
	"bfind<|.shiftamt>.<s32|u32> #R, #r;",
	"and.b32 %t0, #r, 63; <shl.b32|shr.u32|shr.s32> #R, #r, <%t0|%t0|1|7|31|#r>;",
	"shf.<l|r>.<wrap|clamp>.b32 #R, #r, #r, #i;",
	"and.b32 %t0, #r, 63; and.b32 %t1, #r, 63; bfe.<s32|u32> #R, #r, <%t0|4|24>, <%t1|8>;",
	"and.b32 %t0, #r, 63; and.b32 %t1, #r, 63; bfi.b32 #R, #r, #r, <%t0|4|24>, <%t1|8>;",
	"and.b32 %t0, #r, 63; szext.<wrap|clamp>.<s32|u32> #R, #r, %t0;",
	"and.b32 %t0, #r, 63; and.b32 %t1, #r, 63; bmsk.<wrap|clamp>.b32 #R, %t0, %t1;",
	"prmt.b32<|||.f4e|.b4e|.rc8|.ecl|.ecr|.rc16> #R, #r, #r, #r;",
	"lop3.b32 #R, #r, #r, #r, <0x96|0xe8|0xca|0x1b|0x80|0x2d>;",
	"<dp4a|dp2a.lo|dp2a.hi>.<s32|u32>.<s32|u32> #R, #r, #r, #r;",
	"add.cc.u32 #R, #r, #i; addc.cc.u32 #R, #r, #r; addc.u32 #R, #r, #i;",
	"sub.cc.u32 #R, #r, #r; subc.cc.u32 #R, #r, #r; subc.u32 #R, #r, #r;",
	"mad.lo.cc.u32 #R, #r, #r, #r; madc.hi.cc.u32 #R, #r, #r, #r; addc.u32 #R, #r, 0;",
	"mov.u32 #R, <%tid.x|%laneid|%ctaid.x|%ntid.x|%nctaid.x|%lanemask_lt|%lanemask_ge>;",

	"<add|sub|mul.lo|mul.hi|min|max>.<s64|u64> #L, #l, #j;",
	"mad.<lo|hi>.<s64|u64> #L, #l, #l, #j;",
	"mul.wide.<s32|u32> #L, #r, #i;",
	"mad.wide.<s32|u32> #L, #r, #i, #l;",
	"<and|or|xor>.b64 #L, #l, #j;",
	"<not.b64|brev.b64|neg.s64|abs.s64> #L, #l;",
	"<popc.b64|clz.b64|bfind.u64|bfind.s64> #R, #l;",
	"and.b32 %t0, #r, 127; <shl.b64|shr.u64|shr.s64> #L, #l, <%t0|%t0|3|40>;",
	"shl.b64 %u0, #l, 2; or.b64 %u0, %u0, 2; <div|rem>.<s64|u64> #L, #l, %u0;",
	"mov.b64 #L, {#r, #r};",
	"mov.b64 {%t0, #R}, #l;",

	"<add|sub|mul.lo|mul.hi|min|max>.<s16|u16> #H, #h, #h;",
	"<and|or|xor>.b16 #H, #h, #h;",
	"mul.wide.<s16|u16> #R, #h, #h;",
	"and.b32 %t0, #r, 15; <shl.b16|shr.u16|shr.s16> #H, #h, %t0;",
	"mov.b32 #R, {#h, #h};",
	"cvt.<s32|u32>.<s16|u16|s8|u8> #R, #h;",
	"cvt.<s64|u64>.<s32|u32> #L, #r;",
	"cvt<|.sat>.<s32|u32>.<s64|u64> #R, #l;",
	"cvt<|.sat>.<s16|u16>.<s32|u32> #H, #r;",

	"setp.<eq|ne|lt|le|gt|ge>.<s32|u32> #P, #r, #i;",
	"setp.<eq|ne|lt|le|gt|ge>.<and|or|xor>.<s64|u64> #P, #l, #j, <|!>#p;",
	"setp.<eq|ne|lt|ge|ltu|geu|neu|num|nan><|.ftz>.f32 #P, #f, #x;",
	"setp.<eq|ne|le|gt|leu|gtu|equ|num|nan>.f64 #P|%q, #d, #y;",
	"set.<lt|ge|ne>.u32.<s32|u32> #R, #r, #i;",
	"testp.<finite|infinite|number|normal|subnormal>.<f32 #P, #f|f64 #P, #d>;",
	"<and|or|xor>.pred #P, #p, #p;",
	"selp.<b32 #R, #r, #i|b64 #L, #l, #j|f32 #F, #f, #x|f64 #D, #d, #y>, #p;",
	"slct.b32.<s32 #R, #r, #r, #r|f32 #R, #r, #r, #f>;",
	"@<|!>#p <add.s32|xor.b32|mul.lo.u32> #R, #r, #i;",

	"<add|sub|mul>.~<||.ftz><|||.sat>.f32 #F, #f, #x;",
	"fma.~<||.ftz><|||.sat>.f32 #F, #f, #x, #f;",
	"div.~<|.ftz>.f32 #F, #f, #x;",
	"<rcp|sqrt>.~<|.ftz>.f32 #F, #f;",
	"<min|max><|.ftz><|.NaN>.f32 #F, #f, #x;",
	"<abs|neg><|.ftz>.f32 #F, #f;",
	"<add|sub|mul|div>.~.f64 #D, #d, #y;",
	"fma.~.f64 #D, #d, #y, #d;",
	"<rcp|sqrt>.~.f64 #D, #d;",
	"<min|max>.f64 #D, #d, #y;",
	"<abs|neg>.f64 #D, #d;",
	"cvt.~.f32.<s32 #F, #r|u32 #F, #r|s64 #F, #l|u64 #F, #l|f64 #F, #d|s16 #F, #h>;",
	"cvt.~.f64.<s32 #D, #r|u32 #D, #r|s64 #D, #l|u64 #D, #l>;",
	"cvt<|.ftz>.f64.f32 #D, #f;",
	"cvt.~i.<f32.f32 #F, #f|f64.f64 #D, #d>;",
	"cvt.~i.<s32.f32 #R, #f|u32.f32 #R, #f|s64.f32 #L, #f|s32.f64 #R, #d|u64.f64 #L, #d|s16.f32 #H, #f>;",
	"mov.<b32 #F, #r|b64 #D, #l>;",
	"cvt.<rn|rz><|.relu>.<f16|bf16>.f32 #H, #f;",
	"cvt.<rn|rz>.<f16x2|bf16x2>.f32 #R, #f, #f;",
	"cvt.f32.<f16|bf16> #F, #h;",
	"<add|sub|mul>.rn<|.ftz><||.sat>.<f16 #H, #h, #h|f16x2 #R, #r, #r>;",
	"fma.rn<|.relu>.<f16 #H, #h, #h, #h|f16x2 #R, #r, #r, #r|bf16x2 #R, #r, #r, #r>;",
}

// assembled is arithmetic whose last bits PTX leaves to the hardware and to ptxas.
var assembled = []string{
	"<rcp|sqrt|rsqrt|lg2|ex2|sin|cos>.approx<|.ftz>.f32 #F, #x;",
	"div.<approx|full><|.ftz>.f32 #F, #f, #x;",
	"<tanh|ex2>.approx.<f32 #F, #f|f16 #H, #h|f16x2 #R, #r>;",
	"<rcp.approx.ftz|rsqrt.approx.ftz|rsqrt.approx>.f64 #D, #d;",
	"mul<|||.rn|.ftz|.sat>.f32 %t0, #f, #x; <||neg.f32 %t0, %t0;|abs.f32 %t0, %t0;> <add|sub><|||.rn|.sat>.f32 #F, <%t0, #x|#f, %t0>;",
	"mul.ftz.f32 %t0, #f, #x; <add|sub>.ftz.f32 #F, <%t0, #x|#f, %t0>;",
	"mul.f32 %t0, #f, #x; mul.f32 %t1, #f, #f; <add|sub>.f32 #F, %t0, <%t1|#f>; <add|sub|mul>.f32 #F, <%t0|%t1|#f>, <%t0|%t1|#x>;",
	"mul.f32 %t0, #f, #x; add.rn.f32 #F, #f, #f; <||div.rn.f32 #F, #f, #f;> <|@#p> add.f32 #F, %t0, #f;",
	"<div.full.f32 %t0, #f, #x|div.approx.f32 %t0, #f, #x|rcp.approx.f32 %t0, #f>; <add|sub>.f32 #F, <%t0, #f|#f, %t0>;",
	"div.<approx|full>.ftz.f32 %t0, #f, #x; <add|sub>.ftz.f32 #F, <%t0, #f|#f, %t0>;",
	"mul.f64 %u0, #d, #y; mul.f64 %u1, #d, #d; <|neg.f64 %u0, %u0;> <add|sub>.f64 #D, <%u0|%u1|#d>, <%u0|%u1|#y>;",
	"mul.f16x2 %t0, #r, #r; <add|sub><|.sat>.f16x2 #R, <%t0, #r|#r, %t0>;",
}

// privateMemory touches only bytes that belong to the thread.
var privateMemory = []string{
	"and.b32 %t0, #r, 28; add.u32 %t0, %t0, %mine; <st.shared.b32 [%t0], #r|ld.shared.b32 #R, [%t0]>;",
	"and.b32 %t0, #r, 31; add.u32 %t0, %t0, %mine; <st.shared.b8 [%t0], #h|ld.shared.s8 #R, [%t0]|ld.shared.u8 #H, [%t0]>;",
	"and.b32 %t0, #r, 24; add.u32 %t0, %t0, %mine; <st.shared.v2.b32 [%t0], {#r, #r}|ld.shared.b64 #L, [%t0]>;",
	"and.b32 %t0, #r, 28; add.u32 %t0, %t0, %mine; atom.shared.<add.u32|min.s32|max.u32|xor.b32|exch.b32|inc.u32|dec.u32> #R, [%t0], #r;",
	"ld.shared.b32 %t0, [%mine+4]; atom.shared.cas.b32 #R, [%mine+4], <%t0|#r>, #r;",
	"and.b32 %t0, #r, 30; cvt.u64.u32 %u0, %t0; add.u64 %u0, %u0, %stack; <st.local.b16 [%u0], #h|ld.local.s16 #R, [%u0]|ld.local.u16 #L, [%u0]>;",
	"and.b64 %u0, #l, 24; add.u64 %u0, %u0, %stack; <st.local.b64 [%u0], #l|ld.local.b64 #L, [%u0]>;",
	"cvt.u64.u32 %u0, %mine; cvta.shared.u64 %u0, %u0; cvta.local.u64 %u1, %stack; selp.b64 %u0, %u0, %u1, #p; <st.b32 [%u0+8], #r|ld.b32 #R, [%u0+8]>;",
}

// globalMemory needs the kernel's parameters. Each total has one operation, so order does not matter.
var globalMemory = []string{
	"red.global.<add.u32 [%out]|xor.b32 [%out+4]|max.s32 [%out+8]|or.b32 [%out+12]>, #r;",
	"and.b64 %u0, #l, 1020; add.u64 %u0, %u0, %in; ld.<b32 #R|f32 #F|s8 #R|u16 #H>, [%u0];",
}

// someLanes works for any set of lanes that #m names.
var someLanes = []string{
	"vote.sync.ballot.b32 #R, <|!>#p, #m;",
	"vote.sync.<all|any|uni>.pred #P, #p, #m;",
	"redux.sync.<add.u32|min.s32|max.u32|and.b32|or.b32|xor.b32> #R, #r, #m;",
	"and.b32 %t0, #r, 3; match.any.sync.b32 #R, %t0, #m;",
	"bfind.u32 %t0, #m; shfl.sync.idx.b32 #R, #r, %t0, 31, #m;",
	"mov.u32 %t0, %lanemask_le; and.b32 %t0, %t0, #m; shr.u32 %t1, %t0, 1; popc.b32 %t1, %t1; max.u32 %t1, %t1, 1; fns.b32 %t0, #m, 0, %t1; shfl.sync.idx.b32 #R, #r, %t0, 31, #m;",
}

// allLanes needs the whole warp.
var allLanes = []string{
	"shfl.sync.<down|bfly|idx>.b32 #R|#P, #r, <1|2|5|16|#r>, <31|31|0x101f|0x181f|0x1c1f>, -1;",
	"shfl.sync.up.b32 #R|#P, #r, <1|2|5|16|#r>, <0|0|0x1000|0x1800>, -1;",
	"shfl.sync.bfly.b32 #F, #f, <1|4|16>, 31, -1;",
}

const (
	ownSlot    = "mov.u32 %t3, exchange; mad.lo.u32 %t0, %thread, 4, %t3;"
	anySlot    = "mov.u32 %t1, %ntid.x; rem.u32 %t1, #r, %t1; mad.lo.u32 %t1, %t1, 4, %t3;"
	readOthers = "bar.sync 0;" + anySlot + "ld.shared.b32 #R, [%t1]; bar.sync 0;"
)

// wholeBlock needs every thread of the block.
var wholeBlock = []string{
	ownSlot + "st.shared.b32 [%t0], #r;" + readOthers,
	ownSlot + "st.shared.b32 [%t0], #r; bar.sync 0;" + anySlot + "red.shared.<add.u32|max.s32|min.u32|xor.b32> [%t1], #r;" + readOthers,
	"bar.red.<popc.u32 #R|and.pred #P|or.pred #P>, 1, <|!>#p;",
}

// conditions leave in %q a predicate that differs between lanes in various patterns.
var conditions = []string{
	"mov.pred %q, #p;",
	"setp.<lt|ge>.<s32|u32> %q, #r, #r;",
	"and.b32 %t0, <#r|#r|%sum|%thread>, <1|2|3|16|32>; setp.<eq|ne>.u32 %q, %t0, 0;",
	"setp.<lt|eq|gt>.u32 %q, %thread, <1|7|20|33>;",
	"setp.<lt|gtu>.f32 %q, #f, #f;",
}

const callTemplate = `{
	.param .b32 argument0; .param .align 8 .b8 argument1[16]; .param .align 8 .b8 returned[16];
	st.param.b32 [argument0], #r; st.param.b64 [argument1], #l; st.param.v2.b32 [argument1+8], {#r, #r};
	CALL;
	ld.param.b64 #L, [returned]; ld.param.b32 #R, [returned+8]; ld.param.b32 #R, [returned+12];
	}
	`

const prototype = ".callprototype (.param .align 8 .b8 _[16]) _ (.param .b32 _, .param .align 8 .b8 _[16])"

// Values at which arithmetic tends to go wrong.
var (
	edges32  = []uint64{0, 1, 2, 3, 31, 32, 255, 0x7fff, 0x8000, 0xffff, 0xffffff, 0x7fffffff, 0x80000000, 0xfffffffe, 0xffffffff}
	edges64  = []uint64{0, 1, 63, 0xffffffff, 1 << 32, 1<<53 + 1, 1<<63 - 1, 1 << 63, 1<<64 - 1}
	edgesF32 = []uint64{
		0, 0x80000000, 1, 0x807fffff, 0x00800000, 0x3f000000, 0x3f800000, 0xbf800000, 0x3f7fffff, 0x40200000,
		0x4f000000, 0x7f7fffff, 0x7f800000, 0xff800000, 0x7fc00000,
	}
	edgesF64 = []uint64{
		0, 1 << 63, 1, 1 << 52, 0x3fe << 52, 0x3ff << 52, 0xbff << 52, 0x3ff<<52 - 1, 0x41e << 52, 0x381 << 52,
		0x7ff<<52 - 1, 0x7ff << 52, 0xfff << 52, 0x7ff8 << 48,
	}
)
