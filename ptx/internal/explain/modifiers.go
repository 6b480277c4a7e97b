package explain

import (
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// describeModifier explains a modifier that qualifies an instruction, or returns "" if the sentence already covers it.
func describeModifier(form *ir.Form, modifier mod.Modifier) string {
	for _, code := range []op.Code{form.Op, form.Root} {
		if text, particular := particularModifiers[usage{code, modifier}]; particular {
			return text
		}
	}
	if size, found := strings.CutPrefix(modifier.String(), "L2::"); found && strings.HasSuffix(size, "B") {
		return "also fetch the surrounding " + strings.TrimSuffix(size, "B") + " bytes into the L2 cache"
	}
	if cache, priority, found := strings.Cut(modifier.String(), "::"); found && evictions[priority] != "" {
		return "in the " + cache + " cache, " + evictions[priority]
	}
	return modifiers[modifier]
}

var evictions = map[string]string{
	"evict_first": "drop this line early", "evict_last": "keep this line as long as possible",
	"evict_normal": "treat this line as usual", "evict_unchanged": "leave this line's priority as it is",
	"no_allocate": "do not keep this line", "cache_hint": "follow the eviction policy that an operand gives",
}

var modifiers = map[mod.Modifier]string{
	mod.Rn:  "round to nearest, ties to even",
	mod.Rna: "round to nearest, ties away from zero",
	mod.Rz:  "round toward zero",
	mod.Rm:  "round down, toward −∞",
	mod.Rp:  "round up, toward +∞",
	mod.Rs:  "round away from zero if adding the random bits to the dropped ones carries, and otherwise toward zero",

	mod.Ftz:       "subnormal numbers count as zero",
	mod.Noftz:     "subnormal numbers are kept",
	mod.Sat:       "clamp the result: a float to 0…1, an integer to its type's range",
	mod.Satfinite: "clamp what is too large to the largest finite value",
	mod.Relu:      "a negative result becomes zero",
	mod.Approx:    "a fast hardware estimate, not exactly rounded",
	mod.Full:      "fast division over the whole range, within 2 units in the last place",
	mod.NaN:       "a NaN input gives NaN, rather than being ignored",
	mod.Xorsign:   "the result's sign is the XOR of the inputs' signs",
	mod.Abs:       "take the inputs' magnitudes",
	mod.Oob:       "the special out-of-bounds NaN gives zero",
	mod.Cc:        "record the carry for the next addc, subc or madc",
	mod.Po:        "add one more, as in averaging",
	mod.Shr7:      "shift the result right by 7",
	mod.Shr15:     "shift the result right by 15",

	mod.Uni:     "the compiler promises that all active lanes go the same way",
	mod.Aligned: "every lane of the warp must run this same instruction",
	mod.Sync:    "the lanes involved wait for each other first",

	mod.Volatile: "always performed as written, never dropped or kept in a register",
	mod.Weak:     "an ordinary access that orders nothing",
	mod.Relaxed:  "indivisible, but orders no other access",
	mod.Acquire:  "later accesses of this thread cannot move before it",
	mod.Release:  "earlier accesses of this thread cannot move after it",
	mod.AcqRel:   "both acquire and release",
	mod.Sc:       "all such fences fall into one order that every thread agrees on",
	mod.Mmio:     "a device register: always performed, exactly as written",
	mod.Cta:      "synchronises with the threads of this block",
	mod.Cluster:  "synchronises with the threads of this cluster",
	mod.Gpu:      "synchronises with all threads on this GPU",
	mod.Sys:      "synchronises with other GPUs and the host too",

	mod.Nc: "the data must not change while the kernel runs (__ldg, or const with __restrict__)",
	mod.Ca: "cache at every level",
	mod.Cg: "cache in L2 only, passing L1 by",
	mod.Cs: "streaming data, unlikely to be used again",
	mod.Lu: "the last use of this line",
	mod.Cv: "fetch again, even if cached",
	mod.Wb: "write back through the caches",
	mod.Wt: "write through to memory",
	mod.V2: "two values move in one access, which must be aligned to their total size",
	mod.V4: "four values move in one access, which must be aligned to their total size",
	mod.V8: "eight values move in one access, which must be aligned to their total size",

	mod.Trap: "an access outside the surface aborts the launch",
	mod.Zero: "outside the surface, loads give zero and stores are dropped",

	mod.Trans:                     "each tile is transposed on the way",
	mod.Noinc:                     "counts against the arrivals that the mbarrier already expects",
	mod.NoComplete:                "this arrival must not be the one that finishes the phase",
	mod.MulticastCluster:          "the same data or signal goes to several blocks of the cluster",
	mod.TileGather4:               "four separate rows of the tensor make up the tile",
	mod.TileScatter4:              "the tile goes to four separate rows of the tensor",
	mod.CpMask:                    "a mask says which bytes of every 16 are copied",
	mod.SyncRestrictSharedCta:     "only for this block's shared memory",
	mod.SyncRestrictSharedCluster: "only for the cluster's shared memory",
	mod.Im2col:                    "the tile is unfolded into columns for a convolution",
	mod.CtaGroup1:                 "works on this block's tensor memory",
	mod.CtaGroup2:                 "works on the tensor memory of this block and its partner",
	mod.BlockScale:                "each block of elements is scaled by its own factor",
	mod.Ws:                        "the B matrix can stay in the tensor core between operations",
}

type usage struct {
	code     op.Code // an instruction, or the first word of several
	modifier mod.Modifier
}

const (
	clampedToEdge    = "an access outside the surface goes to its nearest edge"
	countedBits      = "single-bit matrices: a product is a count of bits"
	clampedSum       = "a sum that would overflow is clamped to its type's range"
	alignedBlock     = "every thread of the block must run this same instruction, as with bar"
	alignedWarpgroup = "all four warps of the warpgroup must run this same instruction"
	alignedVector    = "the address must be aligned to the values' total size"
	roughAngle       = "a fast hardware estimate, whose error is absolute and grows with the angle"
)

// particularModifiers replace the usual words on one opcode.
var particularModifiers = map[usage]string{
	{op.Add, mod.Rn}:                       "round to nearest, ties to even; naming the rounding also stops ptxas fusing this with a multiply",
	{op.Mul, mod.Rn}:                       "round to nearest, ties to even; naming the rounding also stops ptxas fusing this with an add",
	{op.Vote, mod.Uni}:                     "",
	{op.BarWarpSync, mod.Sync}:             "",
	{op.BarSync, mod.Sync}:                 "",
	{op.Tex, mod.V4}:                       "all four channels are returned",
	{op.Tex, mod.V2}:                       "",
	{op.Tld4, mod.V4}:                      "",
	{op.Mov, mod.V2}:                       "",
	{op.Mov, mod.V4}:                       "",
	{op.Suld, mod.Clamp}:                   clampedToEdge,
	{op.Sust, mod.Clamp}:                   clampedToEdge,
	{op.Sured, mod.Clamp}:                  clampedToEdge,
	{op.Mma, mod.Popc}:                     countedBits,
	{op.Wmma, mod.Popc}:                    countedBits,
	{op.Wgmma, mod.Popc}:                   countedBits,
	{op.Mma, mod.Satfinite}:                clampedSum,
	{op.Wmma, mod.Satfinite}:               clampedSum,
	{op.Wgmma, mod.Satfinite}:              clampedSum,
	{op.BarSync, mod.Aligned}:              alignedBlock,
	{op.BarArrive, mod.Aligned}:            alignedBlock,
	{op.BarRed, mod.Aligned}:               alignedBlock,
	{op.Wgmma, mod.Aligned}:                alignedWarpgroup,
	{op.Setmaxnreg, mod.Aligned}:           alignedWarpgroup,
	{op.Atom, mod.V2}:                      alignedVector,
	{op.Atom, mod.V4}:                      alignedVector,
	{op.Atom, mod.V8}:                      alignedVector,
	{op.Red, mod.V2}:                       alignedVector,
	{op.Red, mod.V4}:                       alignedVector,
	{op.Red, mod.V8}:                       alignedVector,
	{op.Multimem, mod.V2}:                  alignedVector,
	{op.Multimem, mod.V4}:                  alignedVector,
	{op.Multimem, mod.V8}:                  alignedVector,
	{op.Clusterlaunchcontrol, mod.V4}:      "",
	{op.BarrierClusterArrive, mod.Relaxed}: "orders no memory access",
	{op.Cp, mod.CtaGroup1}:                 "the mbarrier is in the block that gets the data",
	{op.Cp, mod.CtaGroup2}:                 "the mbarrier is in the block that gets the data, or in its partner",
	{op.Div, mod.Approx}:                   "within 2 units in the last place, but a divisor beyond 2^126 gives zero",
	{op.Tanh, mod.Approx}:                  "a fast hardware estimate, good to 11 bits at most",
	{op.Sin, mod.Approx}:                   roughAngle,
	{op.Cos, mod.Approx}:                   roughAngle,
	{op.Sub, mod.Rn}:                       "round to nearest, ties to even; naming the rounding also stops ptxas fusing this with a multiply",
}
