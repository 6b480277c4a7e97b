package paste

import "testing"

const demangledListing = `.func  (.param .b32 func_retval0) ns::Op::operator()(float) const(
	.param .b32 ns::Op::operator()(float) const_param_0
)
{
	ld.param.f32 %f1, [ns::Op::operator()(float) const_param_0];
}
.visible .entry void sum<float, 4>(float const*, int (*) [2])(
	.param .u64 void sum<float, 4>(float const*, int (*) [2])_param_0,
	.param .align 8 .b8 void sum<float, 4>(float const*, int (*) [2])_param_1[16]
)
{
	ld.param::entry.u64 %rd1, [void sum<float, 4>(float const*, int (*) [2])_param_1+8]; // f(x)::y
	mov.u32 %r1, sum<float, 4>(float const*, int (*) [2])::tile;
	ld.const.f32 %f1, [(anonymous namespace)::gain];
	mov.u64 %rd2, vtable for Shape;
	call.uni (retval0),
	ns::Op::operator()(float) const,
	(
	param0
	);
}
.visible .entry sum()()
{
	ret;
}
.visible .entry plain()
{
	ret;
}
`

func TestDemangledNamesBecomeShortOnes(t *testing.T) {
	const want = `.func (.param .b32 func_retval0) operator( .param .b32 operator_param_0 ) { ld.param.f32 %f1, [operator_param_0]; }
		.visible .entry sum( .param .u64 sum_param_0, .param .align 8 .b8 sum_param_1[16] ) {
		ld.param::entry.u64 %rd1, [sum_param_1+8]; // f(x)::y
		mov.u32 %r1, sum$2$tile; ld.const.f32 %f1, [anonymous$namespace$gain]; mov.u64 %rd2, vtable$for$Shape;
		call.uni (retval0), operator, ( param0 ); }
		.visible .entry sum$3() { ret; } .visible .entry plain() { ret; }`
	r := read(t, demangledListing)
	if r.Kind != PTX || squeezed(r.Text.Clean) != squeezed(want) {
		t.Errorf("got %s\n%s", r.Kind, r.Text.Clean)
	}
	checkResult(t, r)
}
