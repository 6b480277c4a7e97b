package pseudocode

// Warp, barrier, copy, texture and matrix instructions have no C operator. Each is written as the call that a
// CUDA programmer knows it by, or failing that as a short statement, with its operands as expressions.

import (
	"fmt"
	"strings"
	"sync"

	"github.com/warpglass/warpglass/ptx/internal/analysis"
	"github.com/warpglass/warpglass/ptx/internal/explain"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
)

// In an intrinsic's text, $1 is an operand, $1a the first
// part of a bracketed one and $1b the rest, $s the matrix shape, $d the product,
// $g the geometry, $w a shuffle's width and $n a barrier's number; the last two only if they are not the usual.
var intrinsics = [][2]string{
	{"bar.warp.sync", "__syncwarp()"},
	{"bar.sync.=1", "__syncthreads($n)"},
	{"bar.sync", "barrier $0: wait for $1 threads"},
	{"bar.arrive", "barrier $0: arrive, of $1 threads"},
	{"barrier.cluster.arrive", "cluster.barrier_arrive()"},
	{"barrier.cluster.wait", "cluster.barrier_wait()"},
	{"membar.cta", "__threadfence_block()"},
	{"membar.gl", "__threadfence()"},
	{"membar.sys", "__threadfence_system()"},
	{"shfl.down", "__shfl_down($1, $2$w)"},
	{"shfl.up", "__shfl_up($1, $2$w)"},
	{"shfl.bfly", "__shfl_xor($1, $2$w)"},
	{"shfl.idx", "__shfl($1, $2$w)"},
	{"vote.ballot", "__ballot($1)"},
	{"vote.any", "__any($1)"},
	{"vote.all", "__all($1)"},
	{"match.any", "__match_any($1)"},
	{"match.all", "__match_all($1)"},
	{"redux.add", "__reduce_add($1)"},
	{"redux.min", "__reduce_min($1)"},
	{"redux.max", "__reduce_max($1)"},
	{"activemask", "__activemask()"},
	{"elect", "true in one lane"},
	{"nanosleep", "__nanosleep($0)"},
	{"mapa", "cluster.map_shared_rank($1, $2)"},
	{"setmaxnreg", "use $0 registers from here"},

	{"mbarrier.init", "init($0, arrivals: $1)"},
	{"mbarrier.arrive.expect_tx", "arrive($1, expecting $2 bytes)"},
	{"mbarrier.arrive.=3", "arrive($1, count: $2)"},
	{"mbarrier.arrive", "arrive($1)"},
	{"mbarrier.arrive_drop", "arrive_and_drop($1)"},
	{"mbarrier.expect_tx", "expect($0, $1 bytes)"},
	{"mbarrier.try_wait.parity", "try_wait($1, parity: $2)"},
	{"mbarrier.try_wait", "try_wait($1)"},
	{"mbarrier.test_wait.parity", "test_wait($1, parity: $2)"},
	{"mbarrier.test_wait", "test_wait($1)"},
	{"cp.async.mbarrier.arrive", "arrive($0) when the copies land"},
	{"cp.async.bulk.commit_group", "cp_async_bulk_commit_group()"},
	{"cp.async.bulk.wait_group.read", "cp_async_bulk_wait_group_read($0)"},
	{"cp.async.bulk.wait_group", "cp_async_bulk_wait_group($0)"},
	{"cp.async.commit_group", "__pipeline_commit()"},
	{"cp.async.wait_group", "__pipeline_wait_prior($0)"},
	{"cp.async.wait_all", "wait for all copies"},
	{"cp.async.bulk.tensor.bulk_group", "tma_store($0a, $0b, $1)"},
	{"cp.async.bulk.tensor", "tma_load($0, $1a, $1b)"},
	{"cp.async", "memcpy_async($0, $1, $2)"},
	{"cp.async.bulk", "memcpy_async($0, $1, $2)"},

	{"ldmatrix", "$0 = load_matrix($1)"},
	{"stmatrix", "store_matrix($0, $1)"},
	{"movmatrix", "transpose($1)"},
	{"mma", "D = A×B + C ($s)"},
	{"wmma.load", "load_matrix_sync($1)"},
	{"wmma.store", "store_matrix_sync($0)"},
	{"wmma.mma", "D = A×B + C ($s)"},
	{"wgmma.mma_async", "start $d ($s)"},
	{"wgmma.commit_group", "warpgroup_commit()"},
	{"wgmma.wait_group", "warpgroup_wait_prior($0)"},
	{"tcgen05.alloc", "allocate $1 columns of tensor memory"},
	{"tcgen05.dealloc", "free $1 columns of tensor memory"},
	{"tcgen05.mma", "start $d in tensor memory"},
	{"tcgen05.commit", "arrive($0) when the tensor cores finish"},
	{"tcgen05.ld", "$0 = tensor memory"},
	{"tcgen05.ld.red", "$0 = tensor memory"},
	{"tcgen05.st.=2", "tensor memory = $1"},

	{"tex", "tex$g($1a, $1b)"},
	{"tld4", "tex$ggather($1a, $1b)"},
	{"suld", "surf$gread($1a, $1b)"},
	{"sust", "surf$gwrite($1, $0a, $0b)"},
}

var intrinsicBook = sync.OnceValue(func() explain.Phrasebook { return explain.NewPhrasebook(intrinsics) })

var geometries = map[mod.Modifier]string{
	mod.Dim1d: "1D", mod.Dim2d: "2D", mod.Dim3d: "3D", mod.A1d: "1DLayered", mod.A2d: "2DLayered", mod.Cube: "Cubemap", mod.Acube: "CubemapLayered",
}

// describeIntrinsic writes the text now, while the operands read as they do at this instruction.
func (e *Expressions) describeIntrinsic(v int32, in *ir.Instruction) {
	if template := intrinsicBook().Find(in); template != "" {
		e.intrinsics[v] = e.fillIntrinsic(v, in, template)
	}
}

// fillIntrinsic returns "" if the instruction lacks an operand that the template names.
func (e *Expressions) fillIntrinsic(v int32, in *ir.Instruction, template string) string {
	pieces := strings.Split(template, "$")
	for k, piece := range pieces[1:] {
		var text string
		slot, rest := piece[0], piece[1:]
		switch at := int(slot - '0'); {
		case slot == 's':
			text = fmt.Sprintf("%d×%d×%d", in.Shape.M, in.Shape.N, in.Shape.K)
		case slot == 'g':
			text = geometries[in.OneOf(mod.Dim1d, mod.Dim2d, mod.Dim3d, mod.A1d, mod.A2d, mod.Cube, mod.Acube)]
		case slot == 'd':
			text = e.product(v, explain.SumKept(in))
		case slot == 'w':
			text = e.shuffleWidth(v, in)
		case slot == 'n':
			if barrier := e.argument(v, in, &in.Operands[0]); barrier != "0" {
				text = "barrier: " + barrier
			}
		case at >= len(in.Operands):
			return ""
		case strings.HasPrefix(rest, "a") || strings.HasPrefix(rest, "b"):
			items := in.Operands[at].Items
			if len(items) < 2 {
				return ""
			}
			text = e.argument(v, in, &items[0])
			if rest[0] == 'b' {
				text = e.argument(v, in, &items[len(items)-1])
			}
			rest = rest[1:]
		default:
			text = e.argument(v, in, &in.Operands[at])
		}
		pieces[k+1] = text + rest
	}
	return strings.Join(pieces, "")
}

func (e *Expressions) product(v int32, kept *syntax.Operand) string {
	if kept == nil {
		return "D += A×B"
	}
	value, fixed := e.Certain().Constant(v, kept)
	switch condition := e.operand(kept, syntax.Pred); {
	case condition != nil && (!fixed || kept.Not):
		return "D = A×B + (" + e.tight(condition, either) + " ? D : 0)"
	case fixed && value == 0:
		return "D = A×B"
	}
	return "D += A×B"
}

func (e *Expressions) shuffleWidth(v int32, in *ir.Instruction) string {
	if len(in.Operands) < 4 {
		return ""
	}
	limits, fixed := e.Certain().Constant(v, &in.Operands[3])
	switch width := explain.ShuffleWidth(in, limits); {
	case !fixed || width == 0:
		return ", limits: " + e.argument(v, in, &in.Operands[3])
	case width < analysis.WarpSize:
		return fmt.Sprint(", ", width)
	}
	return ""
}

// argument writes an operand as an expression, and an address as a pointer plus bytes.
func (e *Expressions) argument(v int32, in *ir.Instruction, o *syntax.Operand) string {
	switch o.Kind {
	case syntax.Address:
		if place := e.element(v, syntax.B8, o); place != nil {
			if place.args[1].is(0) {
				return e.text(place.args[0])
			}
			return "(char*)" + e.tight(place.args[0], unary) + e.addend(place.args[1], adding)
		}
	case syntax.Vector:
		if len(o.Items) <= 4 && o != &in.Operands[0] {
			texts := make([]string, len(o.Items))
			for k := range o.Items {
				texts[k] = e.argument(v, in, &o.Items[k])
			}
			return "{" + strings.Join(texts, ", ") + "}"
		}
	default:
		if n := e.operand(o, syntax.B64); n != nil {
			return e.text(n)
		}
	}
	return explain.Operand(o, syntax.NoType, e.renames)
}
