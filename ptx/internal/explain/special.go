package explain

import (
	"cmp"
	"strings"
)

// special is a special register, or a numbered family of them under the name without its number.
type special struct{ cuda, text string }

var specials = map[string]special{
	"%tid":                 {"threadIdx", "this thread's index in its block"},
	"%ntid":                {"blockDim", "the number of threads in a block"},
	"%ctaid":               {"blockIdx", "this block's index in the grid"},
	"%nctaid":              {"gridDim", "the number of blocks in the grid"},
	"%laneid":              {"lane", "this thread's place in its warp, 0 to 31"},
	"%warpid":              {"", "the slot that this warp occupies on its multiprocessor; it can change while the kernel runs"},
	"%nwarpid":             {"", "the number of warp slots on a multiprocessor"},
	"%smid":                {"", "the multiprocessor that runs this thread; it can change while the kernel runs"},
	"%nsmid":               {"", "one more than the highest multiprocessor number"},
	"%gridid":              {"", "a number that tells this launch from others in the same context"},
	"%clusterid":           {"clusterIdx", "this cluster's index in the grid"},
	"%nclusterid":          {"gridDimInClusters", "the number of clusters in the grid"},
	"%cluster_ctaid":       {"blockIdxInCluster", "this block's index in its cluster"},
	"%cluster_nctaid":      {"clusterDim", "the number of blocks in a cluster"},
	"%cluster_ctarank":     {"blockRankInCluster", "this block's place in its cluster, counted in one dimension"},
	"%cluster_nctarank":    {"clusterSize", "the total number of blocks in a cluster"},
	"%is_explicit_cluster": {"", "whether the launch asked for clusters"},
	"%lanemask_eq":         {"", "a mask with only this lane's bit set"},
	"%lanemask_lt":         {"", "a mask of the lanes below this one"},
	"%lanemask_le":         {"", "a mask of this lane and those below it"},
	"%lanemask_gt":         {"", "a mask of the lanes above this one"},
	"%lanemask_ge":         {"", "a mask of this lane and those above it"},
	"%clock":               {"", "the low 32 bits of the multiprocessor's cycle counter, as clock() reads it"},
	"%clock_hi":            {"", "the high 32 bits of the multiprocessor's cycle counter"},
	"%clock64":             {"", "the multiprocessor's cycle counter, as clock64() reads it"},
	"%globaltimer":         {"", "a timer in nanoseconds that the whole GPU shares"},
	"%globaltimer_lo":      {"", "the low 32 bits of the GPU's nanosecond timer"},
	"%globaltimer_hi":      {"", "the high 32 bits of the GPU's nanosecond timer"},
	"%pm":                  {"", "a counter of profiler events"},
	"%envreg":              {"", "a value that the driver sets for the launch, such as the address behind grid.sync()"},
	"%total_smem_size":     {"", "the bytes of shared memory that this block was given, static and dynamic, rounded up to the unit of allocation"},
	"%aggr_smem_size":      {"", "the bytes of shared memory that this block was given, the reserved part included"},
	"%dynamic_smem_size":   {"", "the bytes of dynamic shared memory that the launch asked for"},
	"%current_graph_exec":  {"", "the CUDA graph that this launch belongs to, or zero"},
	"WARP_SZ":              {"warpSize", "the number of threads in a warp, 32"},

	"%reserved_smem_offset":       {"", "an offset in the shared memory that the system keeps for itself"},
	"%reserved_smem_offset_begin": {"", "where the shared memory that the system keeps for itself starts"},
	"%reserved_smem_offset_end":   {"", "where the shared memory that the system keeps for itself ends"},
	"%reserved_smem_offset_cap":   {"", "the size of the shared memory that the system keeps for itself"},
}

// Special explains a special register such as "%tid" with selector "x", or returns "".
func Special(name, selector string) string {
	text := cmp.Or(specials[name], specials[strings.TrimRight(name, "0123456789_")]).text
	if text != "" && selector != "" {
		text += ", along " + selector
	}
	if specials[name].cuda != "" && strings.HasSuffix(name, "tid") || strings.HasSuffix(name, "ctaid") && !strings.Contains(name, "_") {
		text += " (" + CUDAName(name, selector) + ")"
	}
	return text
}

// CUDAName returns what a CUDA programmer calls a special register, or else its PTX name.
func CUDAName(name, selector string) string {
	name = cmp.Or(specials[name].cuda, name)
	if selector == "" {
		return name
	}
	return name + "." + selector
}
