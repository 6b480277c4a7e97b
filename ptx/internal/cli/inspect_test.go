package cli

import (
	"strings"
	"testing"
)

const scaleKernel = `.version 8.0
.target sm_80
.address_size 64
.visible .entry scale(.param .u64 scale_param_0, .param .u32 scale_param_1) {
.reg .pred %p1; .reg .b32 %r<6>; .reg .b64 %rd<4>;
ld.param.u64 %rd1, [scale_param_0];
ld.param.u32 %r1, [scale_param_1];
mov.u32 %r2, %ctaid.x;
mov.u32 %r3, %ntid.x;
mov.u32 %r4, %tid.x;
mad.lo.s32 %r5, %r2, %r3, %r4;
setp.ge.s32 %p1, %r5, %r1;
@%p1 ret;
mul.wide.s32 %rd2, %r5, 64;
add.s64 %rd3, %rd1, %rd2;
st.global.u32 [%rd3], %r1;
ret;
}
`

func TestAnnotationsOnTheCommandLine(t *testing.T) {
	large := strings.Replace(scaleKernel, "@%p1 ret;", strings.Repeat("add.s32 %r1, %r1, 1;\n", annotatedUnasked), 1)
	for _, c := range []commandCase{
		{scaleKernel, "inspect -", statusOK, "x = blockIdx.x*blockDim.x + threadIdx.x", "live)"},
		{scaleKernel, "inspect -", statusOK, "Advice, line 16: Uncoalesced", ""},
		{scaleKernel, "inspect - --rename param0=out,%r5=i", statusOK, "out[i*16] = param1  [stride 64 B]", ""},
		{scaleKernel, "inspect - --block 16,2", statusOK, "16×2 threads, from the launch", ""},
		{scaleKernel, "inspect - --layers words", statusOK, "keeping all 64 bits", "can diverge"},
		{scaleKernel, "inspect - --layers registers", statusOK, "live, the peak)", ""},
		{scaleKernel, "inspect - --json", statusOK, `"loops": 0`, "annotations"},
		{scaleKernel, "inspect - --json --kernel scale", statusOK, `"condition": "x >= param1"`, ""},
		{scaleKernel, "inspect - --json --annotate", statusOK, "#integer-arithmetic-instructions-mad", ""},
		{scaleKernel, "inspect - --layers mix", statusOK, "block: 3 move", ""},
		{scaleKernel, "inspect -", statusOK, "bounds guard: The grid is rounded up", ""},
		{scaleKernel + ".global .b8 s[3] = {104, 105, 0};", "inspect -", statusOK, `"hi"`, ""},
		{scaleKernel, "inspect - --line 13", statusOK, "threadIdx.x differs between lanes", "stride"},
		{scaleKernel, "inspect - --line 14", statusOK, "#integer-arithmetic-instructions-mul", ""},
		{scaleKernel, "inspect - --line 16", statusOK, "lanes are 64 bytes apart", ""},
		{scaleKernel, "inspect - --line 2", statusOK, "features of sm_80", ""},
		{scaleKernel, "inspect - --line 99", statusMisuse, "line 99 holds no", ""},
		{strings.Replace(scaleKernel, "%r4;", "%r9;", 1), "inspect - --line 16", statusFailed, "<stdin>:11:", ""},
		{scaleKernel[:200], "inspect - --kernel other", statusFailed, "error:", ""},
		{"", "inspect - --line 1", statusFailed, "no text", ""},
		{large, "inspect -", statusOK, "Add --kernel NAME", "threadIdx"},
		{scaleKernel, "inspect - --kernel other", statusMisuse, `no function "other"`, ""},
		{scaleKernel, "inspect - --layers colours", statusMisuse, `no layer "colours"`, ""},
		{scaleKernel, "inspect - --rename %r77=i", statusMisuse, `has no "%r77"`, ""},
		{scaleKernel, "inspect - --rename param9=x", statusMisuse, `has no "param9"`, ""},
		{scaleKernel, "inspect - --rename param0=a+", statusMisuse, `"a+" is not a name`, ""},
		{scaleKernel, "graph - --rename param0=a,%r5=a", statusMisuse, `"a" is taken by param0`, ""},
		{scaleKernel, "report - --rename param0=param1", statusMisuse, `"param1" is taken`, ""},
		{scaleKernel, "inspect - --rename param0=param1,param1=größe", statusOK, "param1[x*16] = größe", ""},
		{scaleKernel, "inspect - --block 64,64", statusMisuse, "impossible", ""},
		{scaleKernel, "graph -", statusOK, "stride 64 B", ""},
		{scaleKernel, "graph - --layers none", statusOK, "</svg>", "stride 64 B"},
	} {
		c.check(t)
	}
}
