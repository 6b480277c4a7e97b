package explain

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// slot returns the words for one of a phrase's slots, or "" if the instruction lacks what it needs.
func (s sentence) slot(name string) string {
	if name[0] >= '0' && name[0] <= '9' {
		return s.operandSlot(name)
	}
	switch name {
	case "values":
		return values(s.Type())
	case "values2":
		return values(s.typeAt(1))
	case "value":
		return oneValue(s.Type(), s.Vector)
	case "value2":
		return oneValue(s.typeAt(1), 1)
	case "bits":
		return strconv.Itoa(s.Type().Bits())
	case "doubled":
		return strconv.Itoa(2 * s.Type().Bits())
	case "space":
		return s.spaceAt(0)
	case "space2":
		return s.spaceAt(1)
	case "unordered":
		if s.Has(mod.Equ, mod.Neu, mod.Ltu, mod.Leu, mod.Gtu, mod.Geu) {
			return ", or either is NaN"
		} else if s.Has(mod.Ne) && s.operandType(1).Class() == syntax.Float {
			return " and neither is NaN"
		}
	case "narrow":
		return when(len(s.Types) > 1, oneValue(s.typeAt(1), 1))
	case "by half":
		return when(isPacked(s.typeAt(1)), " in each half")
	case "by element":
		return when(isPacked(s.Type()) || s.Vector > 1, " for each element, not for the whole,")
	case "leading bit":
		return cmp.Or(when(s.Type().Class() == syntax.Signed, "non-sign bit"), "one bit")
	case "segment":
		return s.segment()
	case "accumulating":
		o := SumKept(s.Instruction)
		return cmp.Or(when(o != nil && o.Kind == syntax.Int && o.Value == 0, "replacing"), "accumulating in")
	case "sum kept":
		if o := SumKept(s.Instruction); o != nil && o.Kind != syntax.Int {
			return Operand(o, syntax.Pred, s.renames)
		}
	case "s":
		return when(!s.Has(mod.X1), "s")
	case "table":
		return s.lop3()
	case "bytes":
		return s.permutation()
	case "call":
		return s.call()
	case "shape":
		return s.matrixShape()
	case "types":
		return s.matrixTypes()
	}
	for _, modifier := range s.Modifiers {
		if words := choices[name][modifier]; words != "" {
			return words
		}
	}
	return choices[name][mod.None]
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// operandSlot reads "2" as an operand, and "2a" and "2b" as the parts of a pair or a tuple. "2kept" is absent
// if it is a sink and "2spared" if it is zero; "2count" is in decimal and "2lanes" a mask.
func (s sentence) operandSlot(name string) string {
	at := int(name[0] - '0')
	if at >= len(s.Operands) {
		return ""
	}
	o := &s.Operands[at]
	switch part := name[1:]; {
	case part == "a" && len(o.Items) > 0 && o.Kind != syntax.Vector:
		o = &o.Items[0]
	case part == "b" && len(o.Items) > 1 && o.Kind != syntax.Vector:
		o = &o.Items[len(o.Items)-1]
	case part == "b", part == "kept" && o.Kind == syntax.Sink:
		return ""
	case part == "spared" && o.Kind == syntax.Int && o.Value == 0:
		return ""
	case part == "count":
		return Operand(o, syntax.U32, s.renames)
	case part == "lanes" && o.Kind == syntax.Int && uint32(o.Value) == 0xffffffff:
		return "all 32 lanes"
	case part == "lanes":
		return "the lanes in mask " + Operand(o, syntax.B32, s.renames)
	}
	return Operand(o, s.operandType(at), s.renames)
}

func (s sentence) typeAt(i int) syntax.Type {
	if i < len(s.Types) {
		return s.Types[i]
	}
	return s.Type()
}

func (s sentence) spaceAt(n int) string {
	for _, modifier := range s.Modifiers {
		if space := syntax.SpaceNamed(modifier.String()); space != syntax.Generic {
			n--
			if n >= 0 {
				continue
			}
			if modifier == mod.SharedCluster {
				return "the cluster's shared memory"
			}
			return spaceWords[space]
		}
	}
	return spaceWords[syntax.Generic]
}

var spaceWords = [...]string{
	syntax.Generic: "memory of any space", syntax.RegSpace: "registers", syntax.Param: "parameter space",
	syntax.Local: "local memory", syntax.Shared: "shared memory", syntax.Global: "global memory",
	syntax.Const: "constant memory", syntax.Tex: "texture space",
}

// typeNoun names one element of a type and says how many are packed in it.
func typeNoun(t syntax.Type) (noun string, packed int) {
	name, count, _ := strings.Cut(t.String(), "x")
	packed, err := strconv.Atoi(count)
	if err != nil {
		name, packed = t.String(), 1
	}
	switch bits := t.Bits() / packed; t.Class() {
	case syntax.Predicate:
		return "predicate", 1
	case syntax.Bits:
		return fmt.Sprintf("%d-bit value", bits), 1
	case syntax.Unsigned:
		return fmt.Sprintf("unsigned %d-bit value", bits), packed
	case syntax.Signed:
		return fmt.Sprintf("signed %d-bit value", bits), packed
	case syntax.Float:
		nouns := map[string]string{"f16": "half-precision float", "bf16": "bfloat16 value", "f32": "32-bit float", "f64": "64-bit float"}
		return cmp.Or(nouns[name], name+" float"), packed
	case syntax.Opaque:
		return strings.Replace(strings.TrimSuffix(name, "ref"), "surf", "surface", 1) + " reference", 1
	}
	return "value", 1
}

func isPacked(t syntax.Type) bool {
	_, packed := typeNoun(t)
	return packed > 1
}

func values(t syntax.Type) string {
	noun, packed := typeNoun(t)
	if packed > 1 {
		return fmt.Sprintf("%ss packed %d to a register", noun, packed)
	}
	return noun + "s"
}

func oneValue(t syntax.Type, vector int) string {
	noun, packed := typeNoun(t)
	switch {
	case packed > 1:
		return fmt.Sprintf("%d packed %ss", packed*vector, noun)
	case vector > 1:
		return fmt.Sprintf("%d %ss", vector, noun)
	case strings.ContainsAny(noun[:1], "ue8"):
		return "an " + noun
	}
	return "a " + noun
}

// ShuffleWidth returns the size of the groups that a shuffle cuts the warp into, as CUDA's width argument gives it.
// It is zero for limits that no width gives.
func ShuffleWidth(in *ir.Instruction, limits uint64) int {
	segments, clamp := int(limits>>8&31), int(limits&31)
	width, last := 32-segments, 31-segments
	if in.Has(mod.Up) {
		last = 0
	}
	if width&(width-1) != 0 || clamp&^segments != last {
		return 0
	}
	return width
}

func (s sentence) segment() string {
	if len(s.Operands) < 4 {
		return ""
	}
	width := ShuffleWidth(s.Instruction, s.Operands[3].Value)
	if width == 0 || s.Operands[3].Kind != syntax.Int {
		return ", within the limits in " + s.operandSlot("3")
	}
	return when(width < 32, fmt.Sprintf(" within its group of %d", width))
}

// SumKept returns the operand that says whether a wgmma or tcgen05.mma adds to its accumulator, or nil.
func SumKept(in *ir.Instruction) *syntax.Operand {
	at := 3 // after the result, A and B come optional vectors and addresses, and numbers that the form fixes
	if in.Op == op.Tcgen05Mma {
		at++
	} else if in.Has(mod.Sp) {
		at += 2
	}
	for k := 3; k < len(in.Operands); k++ {
		if kind := in.Operands[k].Kind; kind == syntax.Vector || kind == syntax.Address {
			at++
		} else if k == at {
			return &in.Operands[k]
		}
	}
	return nil
}

func (s sentence) lop3() string {
	if len(s.Operands) < 5 || s.Operands[4].Kind != syntax.Int {
		return ""
	}
	return Formula(uint8(s.Operands[4].Value), s.operandSlot("1"), s.operandSlot("2"), s.operandSlot("3"))
}

// permutation lists the bytes that a prmt with a constant selector picks, lowest first.
func (s sentence) permutation() string {
	if len(s.Operands) < 4 || s.Operands[3].Kind != syntax.Int || len(s.Modifiers) > 0 {
		return ""
	}
	var picks []string
	for shift := 0; shift < 16; shift += 4 {
		nibble := s.Operands[3].Value >> shift & 15
		pick := fmt.Sprintf("byte %d of %s", nibble&3, s.operandSlot(strconv.Itoa(1+int(nibble>>2&1))))
		if nibble&8 != 0 {
			pick = "the sign of " + pick
		}
		picks = append(picks, pick)
	}
	return strings.Join(picks, ", ")
}

func (s sentence) call() string {
	site := s.CallSite()
	if site.Target == nil {
		return ""
	}
	text := Operand(site.Target, syntax.NoType, s.renames)
	if site.Target.Kind == syntax.Reg {
		text = "the function whose address is in " + text
	}
	if len(site.Args) > 0 {
		text += " with " + operandList(site.Args, syntax.NoType, s.renames)
	}
	if len(site.Returns) > 0 {
		text += ", into " + operandList(site.Returns, syntax.NoType, s.renames)
	}
	return text
}

// matrixShape gives the sizes of the matrix that the instruction moves, or else those of A and B.
func (s sentence) matrixShape() string {
	switch m, n, k := s.Shape.M, s.Shape.N, s.Shape.K; {
	case n == 0:
		return ""
	case k == 0, s.Has(mod.C, mod.D):
		return fmt.Sprintf("%d×%d", m, n)
	case s.Has(mod.A):
		return fmt.Sprintf("%d×%d", m, k)
	case s.Has(mod.B):
		return fmt.Sprintf("%d×%d", k, n)
	default:
		return fmt.Sprintf("%d×%d by %d×%d", m, k, k, n)
	}
}

func (s sentence) matrixTypes() string {
	switch {
	case len(s.Types) == 2: // wmma names only D and C when the inputs are halves
		return fmt.Sprintf("f16 inputs, %s sums", s.Types[0])
	case len(s.Types) < 2:
		return ""
	case s.Types[1] != s.Types[2]:
		return fmt.Sprintf("%s and %s inputs, %s sums", s.Types[1], s.Types[2], s.Types[0])
	}
	return fmt.Sprintf("%s inputs, %s sums", s.Types[1], s.Types[0])
}

// choices are the slots that a single modifier decides; mod.None is the wording when none is present.
var choices = map[string]map[mod.Modifier]string{
	"compares": {
		mod.Eq: "equals", mod.Ne: "differs from", mod.Lt: "is less than", mod.Le: "is at most", mod.Gt: "is greater than",
		mod.Ge: "is at least", mod.Lo: "is less than", mod.Ls: "is at most", mod.Hi: "is greater than", mod.Hs: "is at least",
		mod.Equ: "equals", mod.Neu: "differs from", mod.Ltu: "is less than", mod.Leu: "is at most", mod.Gtu: "is greater than", mod.Geu: "is at least",
		mod.Num: "is a number and so is", mod.Nan: "is NaN or so is",
	},
	"scope":   {mod.Cta: "block", mod.Cluster: "cluster", mod.Gpu: "GPU", mod.Gl: "GPU", mod.Sys: "whole system"},
	"combine": {mod.And: "AND", mod.Or: "OR", mod.Xor: "XOR"},
	"fold": {
		mod.Add: "sum", mod.Min: "minimum", mod.Max: "maximum", mod.And: "bitwise AND", mod.Or: "bitwise OR", mod.Xor: "bitwise XOR",
		mod.Inc: "wrapping increment", mod.Dec: "wrapping decrement",
	},
	"update": {
		mod.Add: "add", mod.Min: "keep the smaller of the stored value and", mod.Max: "keep the larger of the stored value and",
		mod.And: "AND the stored value with", mod.Or: "OR the stored value with", mod.Xor: "XOR the stored value with",
		mod.Inc: "count up by one, wrapping to 0 after", mod.Dec: "count down by one, wrapping from 0 to", mod.Exch: "swap in",
	},
	"half":  {mod.Hi: "the high half", mod.None: "the low half"},
	"rough": {mod.Approx: "approximately ", mod.Full: "approximately "},
	"whole": {mod.Rni: "to the nearest whole number", mod.Rzi: "toward zero to a whole number", mod.Rmi: "down to a whole number", mod.Rpi: "up to a whole number"},
	"class": {
		mod.Finite: "finite", mod.Infinite: "infinite", mod.Number: "a number, not NaN", mod.Notanumber: "NaN",
		mod.Normal: "a normal number or zero", mod.Subnormal: "subnormal",
	},
	"beyond": {mod.Clamp: "counts past 32 are held at 32", mod.None: "the count is taken modulo 32"},
	"geometry": {
		mod.Dim1d: "1-D", mod.Dim2d: "2-D", mod.Dim3d: "3-D", mod.Dim4d: "4-D", mod.Dim5d: "5-D", mod.A1d: "layered 1-D", mod.A2d: "layered 2-D", mod.Cube: "cube-map",
		mod.Acube: "layered cube-map", mod.Dim2dms: "multisample 2-D", mod.A2dms: "layered multisample 2-D",
	},
	"channel": {mod.R: "red", mod.G: "green", mod.B: "blue", mod.A: "alpha"},
	"property": {
		mod.Width: "width", mod.Height: "height", mod.Depth: "depth", mod.ChannelDataType: "channel type", mod.ChannelOrder: "channel order",
		mod.NormalizedCoords: "use of normalised coordinates", mod.ArraySize: "layer count", mod.NumMipmapLevels: "mipmap count",
		mod.NumSamples: "sample count", mod.ForceUnnormalizedCoords: "use of unnormalised coordinates", mod.FilterMode: "filter",
		mod.AddrMode0: "x address mode", mod.AddrMode1: "y address mode", mod.AddrMode2: "z address mode", mod.MemoryLayout: "memory layout",
	},
	"field": {
		mod.GlobalAddress: "base address", mod.Rank: "highest dimension", mod.BoxDim: "tile size", mod.GlobalDim: "tensor size",
		mod.GlobalStride: "byte stride", mod.ElementStride: "element stride", mod.Elemtype: "element type",
		mod.InterleaveLayout: "interleaving", mod.SwizzleMode: "swizzle", mod.SwizzleAtomicity: "swizzle granularity", mod.FillMode: "out-of-bounds fill",
	},
	"count":    {mod.X1: "1", mod.X2: "2", mod.X4: "4", mod.X8: "8", mod.X16: "16", mod.X32: "32", mod.X64: "64", mod.X128: "128"},
	"fragment": {mod.A: "A", mod.B: "B", mod.C: "accumulator", mod.D: "result"},
	"order":    {mod.Row: "row-major", mod.Col: "column-major"},
	"sparse":   {mod.Sp: "sparse ", mod.SpOrderedMetadata: "sparse "},
	"level":    {mod.L1: "L1", mod.None: "L2"},
	"kind": {
		mod.KindF16: "16-bit float", mod.KindTf32: "tf32", mod.KindF8f6f4: "8-, 6- or 4-bit float", mod.KindI8: "8-bit integer",
		mod.KindMxf8f6f4: "block-scaled narrow float", mod.KindMxf4: "block-scaled 4-bit float", mod.KindMxf4nvf4: "block-scaled 4-bit float",
	},
	"mode": {
		mod.F4e: "a forward 4-byte window", mod.B4e: "a backward 4-byte window", mod.Rc8: "one byte repeated", mod.Rc16: "one half repeated",
		mod.Ecl: "a window clamped at the left edge", mod.Ecr: "a window clamped at the right edge",
	},
}
