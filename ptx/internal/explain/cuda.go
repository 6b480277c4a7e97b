package explain

import (
	"slices"
	"strings"
	"unicode"
)

// constructs are the words of CUDA C++ that shape the PTX. A word that ends in * stands for all that start so.
// Instructions stand in backquotes, by which the reference finds them.
var constructs = []struct{ words, text string }{
	{"__global__", "a kernel: it becomes an .entry, whose arguments are read with `ld.param`"},
	{"__device__", "a function or variable on the GPU. A function is usually inlined and leaves no trace; otherwise it becomes a .func. A variable goes to .global"},
	{"__host__", "compiled for the CPU; without __device__ beside it, it gives no PTX"},
	{"__forceinline__", "always copied into its caller: no call and no .func, but longer code and often more registers"},
	{"__inline__ inline __inline_hint__", "allows or suggests inlining; the compiler still decides, and inlines most device functions anyway"},
	{"__noinline__", "asks for a separate .func, reached by call with its arguments in .param space: shorter code, at the price of a call and perhaps a stack frame"},
	{"__restrict__ __restrict", "promises that nothing else points to this data. Loads can then be kept in registers and moved past stores, and read-only ones become `ld.global.nc`"},
	{"__launch_bounds__", "becomes .maxntid and .minnctapersm, from which ptxas works out how many registers a thread may have; too few means spills"},
	{"__maxnreg__", "becomes .maxnreg, a cap on registers per thread; what does not fit is spilled to local memory"},
	{"__cluster_dims__", "becomes .reqnctapercluster: blocks are launched in clusters that can reach each other's shared memory"},
	{"__grid_constant__", "lets a parameter's address be taken without copying it to local memory"},
	{"__shared__", "goes to .shared, one copy for each block, reached with `ld.shared` and `st.shared` across 32 banks"},
	{"__constant__", "goes to .const, read with `ld.const`: fast when a whole warp reads one address, serialised otherwise"},
	{"__managed__", "a .global variable with .attribute(.managed), which the host can use too"},
	{"__align__ alignas", "sets .align. With 8 or 16, a struct can move in one `ld.v2` or `ld.v4` rather than field by field"},
	{"float2 float4 int2 int4 uint2 uint4 uchar4 double2", "an aligned vector, which moves in one `ld.v2` or `ld.v4`; arithmetic on it is still done part by part"},
	{"volatile", "on data, each access becomes `ld.volatile` or `st.volatile` and is never kept in a register; on asm, the statement is never dropped"},
	{"asm __asm__", "its text is copied into the PTX, between two \"inline asm\" comments"},
	{"unroll", "copies a loop's body, which can turn array indices into constants and keep the array in registers. With 1, it becomes .pragma \"nounroll\""},
	{"__CUDA_ARCH__", "the architecture being compiled for, as 800 for .target sm_80. It is undefined in the host pass; each target gets its own PTX, holding only the branch chosen for it"},
	{"threadIdx", "read from %tid. It differs between lanes, so it is where divergence and strides start"},
	{"blockIdx", "read from %ctaid; the same for a whole block"},
	{"blockDim", "read from %ntid"},
	{"gridDim", "read from %nctaid"},
	{"__syncthreads*", "becomes `bar.sync`, or `bar.red` with a count or vote: every thread of the block must reach it"},
	{"__syncwarp", "becomes `bar.warp.sync`: the lanes in the mask wait for each other"},
	{"__threadfence*", "becomes `membar` or `fence`: it orders this thread's accesses, and waits for no other thread"},
	{"__shfl*", "becomes `shfl.sync`: lanes read each other's registers without going through memory"},
	{"__ballot* __any_sync __all_sync __any __all", "becomes `vote.sync`: one bit from each lane"},
	{"atomicAdd* atomicSub* atomicMin* atomicMax* atomicAnd* atomicOr* atomicXor* atomicInc* atomicDec* atomicExch* atomicCAS*", "becomes `atom`, or `red`; lanes that hit one address are served one after another"},
	{"__activemask", "becomes `activemask`: one bit for each lane that is running this instruction"},
	{"__match_any* __match_all*", "becomes `match.sync`: a mask of the lanes that hold the same value"},
	{"__reduce_*", "becomes `redux.sync`: a whole warp's sum, minimum, maximum or bitwise result at once"},
	{"__nanosleep", "becomes `nanosleep`"},
	{"__trap __brkpt", "becomes `trap` or `brkpt`"},
	{"clock clock64", "read from %clock or %clock64"},
	{"__popc*", "becomes `popc`"},
	{"__clz*", "becomes `clz`"},
	{"__brev*", "becomes `brev`"},
	{"__ffs*", "becomes `brev` and `bfind`"},
	{"__byte_perm", "becomes `prmt`"},
	{"__funnelshift*", "becomes `shf`"},
	{"__mulhi __umulhi __mul64hi __umul64hi", "becomes `mul.hi`"},
	{"__mul24 __umul24", "becomes `mul24`"},
	{"__sad __usad", "becomes `sad`"},
	{"__dp4a __dp2a*", "becomes `dp4a` or `dp2a`"},
	{"fmaf __fmaf_* __fma_* __hfma*", "becomes `fma`: a multiplication and an addition with one rounding"},
	{"fminf fmaxf fmin fmax fabsf fabs", "becomes `min`, `max` or `abs`"},
	{"sqrtf __fsqrt_* __dsqrt_*", "becomes `sqrt`"},
	{"rsqrtf", "becomes `rsqrt.approx`"},
	{"__frcp_* __drcp_* __fdiv_* __ddiv_*", "becomes `rcp` or `div`, with explicit rounding"},
	{"__hadd2* __hsub2* __hmul2*", "becomes `add.f16x2`, `sub.f16x2` or `mul.f16x2`"},
	{"__float2* __double2int* __double2float* __int2* __uint2* __half2float __bfloat162float floorf ceilf truncf rintf", "becomes `cvt`, whose modifier gives the rounding"},
	{"__float_as_* __int_as_float __uint_as_float", "at most a `mov`: the bits stay as they are"},
	{"__cvta_*", "becomes `cvta`"},
	{"__pipeline_commit __pipeline_wait_prior", "becomes `cp.async.commit_group` or `cp.async.wait_group`"},
	{"__ldca __ldcg __ldcs __ldlu __ldcv __stwb __stcg __stcs __stwt", "becomes `ld` or `st`, with its last two letters as the cache modifier"},
	{"__ldg", "becomes `ld.global.nc`, a load through the read-only cache"},
	{"__sinf __cosf", "fast math: one `sin.approx` or `cos.approx`, accurate only for small arguments, in place of a polynomial and a slow path"},
	{"__sincosf __tanf", "fast math: `sin.approx` and `cos.approx`, and for a tangent their quotient; accurate only for small arguments"},
	{"__expf __exp10f", "fast math: a multiplication and one `ex2.approx`; the error grows with the argument"},
	{"__logf __log2f __log10f", "fast math: one `lg2.approx`, and a multiplication to change the base"},
	{"__powf", "fast math: `ex2.approx` of y times `lg2.approx` of x; a negative x gives NaN"},
	{"__fdividef", "fast math: `div.approx`, which gives zero for huge divisors, in place of the exact `div.rn`"},
	{"__saturatef", "becomes a .sat modifier, which clamps to 0…1"},
	{"__fadd_r* __fmul_r* __dadd_r* __dmul_r*", "an `add` or `mul` with explicit rounding, which is never fused into an `fma`"},
	{"sinf cosf tanf sincosf", "inlined as a polynomial, with a slow path for huge arguments that needs a local array. --use_fast_math turns it into the .approx instructions"},
	{"expf logf powf", "inlined as ten to a hundred instructions, accurate to a few units in the last place. --use_fast_math turns it into `ex2.approx` and `lg2.approx`"},
	{"double", "f64 takes two registers, and most consumer GPUs run it at 1/32 or 1/64 of the f32 rate"},
	{"half half2 __half __half2", "f16. Arithmetic on pairs (f16x2) does two operations in one instruction"},
	{"texture", "a texture reference: a .texref variable that the host binds, read with tex. CUDA 12 removed these in favour of texture objects"},
	{"cudaTextureObject_t cudaSurfaceObject_t", "a 64-bit handle that `tex`, `suld` and `sust` take in a register"},
	{"tex1Dfetch", "becomes `tex.1d` with an integer index: a cached read without filtering"},
	{"tex1D* tex2D* tex3D* texCubemap*", "becomes `tex`: the texture unit applies the address mode, filters and converts, and returns four channels"},
	{"cudaReadModeNormalizedFloat", "the texture unit turns integer texels into floats in 0…1 or −1…1, so tex returns f32"},
	{"surf1D* surf2D* surf3D*", "becomes `suld` or `sust`, with x counted in bytes"},
	{"printf", "its arguments are packed into local memory for a `call` to vprintf"},
	{"assert", "becomes a branch to a call of __assertfail, unless NDEBUG is defined"},
	{"memcpy_async __pipeline_memcpy_async", "from sm_80 it can become `cp.async`, which copies to shared memory without passing through registers"},
	{"mma_sync load_matrix_sync store_matrix_sync", "becomes `wmma`: a whole warp works on one matrix tile with the tensor cores"},
}

// Construct is a word of CUDA source that shapes the PTX.
type Construct struct {
	Word  string `json:"word"`
	Text  string `json:"text"`
	Line  int    `json:"line"` // of its first use
	Count int    `json:"count"`
}

// CUDAWord says what a word of CUDA source does to the PTX, or returns "".
func CUDAWord(word string) string {
	for _, c := range constructs {
		for pattern := range strings.FieldsSeq(c.words) {
			if prefix, open := strings.CutSuffix(pattern, "*"); word == pattern || open && strings.HasPrefix(word, prefix) {
				return strings.ReplaceAll(c.text, "`", "")
			}
		}
	}
	return ""
}

// Constructs lists the words of a CUDA source that shape the PTX, in order of first use.
func Constructs(source string) []Construct {
	var words []Construct
	index, number := map[string]int{}, 0
	for line := range strings.Lines(withoutProse(source)) {
		number++
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if _, seen := index[word]; !seen {
				index[word], words = len(words), append(words, Construct{Word: word, Text: CUDAWord(word), Line: number})
			}
			words[index[word]].Count++
		}
	}
	return slices.DeleteFunc(words, func(c Construct) bool { return c.Text == "" })
}

// withoutProse drops comments and strings, and keeps their line ends.
func withoutProse(source string) string {
	var code strings.Builder
	for source != "" {
		var skipped int
		switch {
		case strings.HasPrefix(source, "/*"):
			comment, _, _ := strings.Cut(source, "*/")
			skipped = len(comment)
		case strings.HasPrefix(source, "//"):
			comment, _, _ := strings.Cut(source, "\n")
			skipped = len(comment)
		case source[0] == '"':
			skipped = strings.IndexAny(source[1:], "\"\n") + 2
		default:
			code.WriteByte(source[0])
			source = source[1:]
			continue
		}
		code.WriteString(" " + strings.Repeat("\n", strings.Count(source[:skipped], "\n")))
		source = source[skipped:]
	}
	return code.String()
}
