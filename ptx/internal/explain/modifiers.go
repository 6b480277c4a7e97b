package explain

import "strings"

// Modifier explains a modifier that qualifies an instruction, or returns "" if the sentence already covers it.
func Modifier(op, modifier string) string {
	if text, particular := modifiers[op+"."+modifier]; particular {
		return text
	}
	if size, found := strings.CutPrefix(modifier, "L2::"); found && strings.HasSuffix(size, "B") {
		return "also fetch the surrounding " + strings.TrimSuffix(size, "B") + " bytes into the L2 cache"
	}
	if cache, priority, found := strings.Cut(modifier, "::"); found && evictions[priority] != "" {
		return "in the " + cache + " cache, " + evictions[priority]
	}
	return modifiers[modifier]
}

var evictions = map[string]string{
	"evict_first": "drop this line early", "evict_last": "keep this line as long as possible",
	"evict_normal": "treat this line as usual", "evict_unchanged": "leave this line's priority as it is",
	"no_allocate": "do not keep this line", "cache_hint": "follow the eviction policy in the last operand",
}

var modifiers = map[string]string{
	"rn":  "round to nearest, ties to even",
	"rna": "round to nearest, ties away from zero",
	"rz":  "round toward zero",
	"rm":  "round down, toward −∞",
	"rp":  "round up, toward +∞",
	"rs":  "round up or down at random, using the given bits",

	"add.rn":    "round to nearest, ties to even; naming the rounding also stops ptxas fusing this with a multiply",
	"mul.rn":    "round to nearest, ties to even; naming the rounding also stops ptxas fusing this with an add",
	"ftz":       "subnormal numbers count as zero",
	"noftz":     "subnormal numbers are kept",
	"sat":       "clamp the result: a float to 0…1, an integer to its type's range",
	"satfinite": "clamp what is too large to the largest finite value",
	"relu":      "a negative result becomes zero",
	"approx":    "a fast hardware estimate, a few bits less exact than IEEE rounding",
	"full":      "fast division over the whole range, within 2 units in the last place",
	"NaN":       "a NaN input gives NaN, rather than being ignored",
	"xorsign":   "the result's sign is the XOR of the inputs' signs",
	"abs":       "compare magnitudes",
	"oob":       "the special out-of-bounds NaN gives zero",
	"cc":        "record the carry for the next addc, subc or madc",
	"po":        "add one more, as in averaging",
	"shr7":      "shift the result right by 7",
	"shr15":     "shift the result right by 15",

	"uni":      "the compiler promises that all active lanes go the same way",
	"vote.uni": "",
	"aligned":  "every lane of the warp must run this same instruction",
	"sync":     "the lanes involved wait for each other first",
	"bar.sync": "", "barrier.sync": "",

	"volatile": "never merged, dropped or kept in a register by the compiler",
	"weak":     "an ordinary access that orders nothing",
	"relaxed":  "indivisible, but orders no other access",
	"acquire":  "later accesses of this thread cannot move before it",
	"release":  "earlier accesses of this thread cannot move after it",
	"acq_rel":  "no access of this thread can move across it",
	"sc":       "all such fences fall into one order that every thread agrees on",
	"mmio":     "a device register: always performed, exactly as written",
	"cta":      "synchronises with the threads of this block",
	"cluster":  "synchronises with the threads of this cluster",
	"gpu":      "synchronises with all threads on this GPU",
	"sys":      "synchronises with other GPUs and the host too",

	"nc": "the data must not change while the kernel runs (__ldg, or const with __restrict__)",
	"ca": "cache at every level",
	"cg": "cache in L2 only, passing L1 by",
	"cs": "streaming data, unlikely to be used again",
	"lu": "the last use of this line",
	"cv": "fetch again, even if cached",
	"wb": "write back through the caches",
	"wt": "write through to memory",
	"v2": "two values move in one access, which must be aligned to their total size",
	"v4": "four values move in one access, which must be aligned to their total size",
	"v8": "eight values move in one access, which must be aligned to their total size",

	"tex.v4": "all four channels are returned", "tex.v2": "", "tld4.v4": "", "mov.v2": "", "mov.v4": "",
	"trap":       "an access outside the surface aborts the launch",
	"suld.clamp": "an access outside the surface goes to its nearest edge",
	"sust.clamp": "an access outside the surface goes to its nearest edge",
	"zero":       "outside the surface, loads give zero and stores are dropped",

	"trans":              "each tile is transposed on the way",
	"noinc":              "counts against the arrivals that the mbarrier already expects",
	"noComplete":         "this arrival must not be the one that finishes the phase",
	"multicast::cluster": "the same data or signal goes to several blocks of the cluster",
	"im2col":             "the tile is unfolded into columns for a convolution",
	"cta_group::1":       "works on this block's tensor memory",
	"cta_group::2":       "works on the tensor memory of this block and its partner",
	"block_scale":        "each block of elements is scaled by its own factor",
	"ws":                 "the B matrix stays in the tensor core between operations",
	"mma.popc":           "single-bit matrices: a product is a count of bits",
}
