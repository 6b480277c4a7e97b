package explain

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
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
		return oneValue(s.Type(), s.VectorLength())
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
	case "scope":
		return scopes[s.OneOf("cta", "cluster", "gpu", "gl", "sys")]
	case "unordered":
		if s.OneOf("equ", "neu", "ltu", "leu", "gtu", "geu") != "" {
			return ", or either is NaN"
		}
	case "s":
		return map[bool]string{false: "s"}[s.Has("x1")]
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
	return choices[name][""]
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
		if space := syntax.SpaceNamed(modifier); space != syntax.Generic {
			if n--; n >= 0 {
				continue
			}
			if modifier == "shared::cluster" {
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

var scopes = map[string]string{"cta": "block", "cluster": "cluster", "gpu": "GPU", "gl": "GPU", "sys": "whole system"}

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

func (s sentence) lop3() string {
	if len(s.Operands) < 5 || s.Operands[4].Kind != syntax.Int {
		return ""
	}
	return Formula(uint8(s.Operands[4].Value), s.operandSlot("1"), s.operandSlot("2"), s.operandSlot("3"))
}

// permutation lists the bytes that a prmt with a constant selector picks, lowest first.
func (s sentence) permutation() string {
	if len(s.Operands) < 4 || s.Operands[3].Kind != syntax.Int || len(s.Modifiers) > 1 {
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

// matrixShape turns a modifier such as m16n8k16 into the sizes of A and B.
func (s sentence) matrixShape() string {
	for _, modifier := range s.Modifiers {
		var m, n, k int
		switch count, _ := fmt.Sscanf(modifier, "m%dn%dk%d", &m, &n, &k); {
		case count == 2:
			return fmt.Sprintf("%d×%d", m, n)
		case count == 3 && s.Has("a"):
			return fmt.Sprintf("%d×%d", m, k)
		case count == 3 && s.Has("b"):
			return fmt.Sprintf("%d×%d", k, n)
		case count == 3 && s.OneOf("c", "d") != "":
			return fmt.Sprintf("%d×%d", m, n)
		case count == 3:
			return fmt.Sprintf("%d×%d by %d×%d", m, k, k, n)
		}
	}
	return ""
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

// choices are the slots that a single modifier decides; "" is the wording when none is present.
var choices = map[string]map[string]string{
	"compares": {
		"eq": "equals", "ne": "differs from", "lt": "is less than", "le": "is at most", "gt": "is greater than",
		"ge": "is at least", "lo": "is less than", "ls": "is at most", "hi": "is greater than", "hs": "is at least",
		"equ": "equals", "neu": "differs from", "ltu": "is less than", "leu": "is at most", "gtu": "is greater than", "geu": "is at least",
		"num": "is a number and so is", "nan": "is NaN or so is",
	},
	"combine": {"and": "AND", "or": "OR", "xor": "XOR"},
	"fold": {
		"add": "sum", "min": "minimum", "max": "maximum", "and": "bitwise AND", "or": "bitwise OR", "xor": "bitwise XOR",
		"inc": "wrapping increment", "dec": "wrapping decrement",
	},
	"update": {
		"add": "add", "min": "keep the smaller of the stored value and", "max": "keep the larger of the stored value and",
		"and": "AND the stored value with", "or": "OR the stored value with", "xor": "XOR the stored value with",
		"inc": "count up by one, wrapping to 0 after", "dec": "count down by one, wrapping from 0 to", "exch": "swap in",
	},
	"half":  {"hi": "the high half", "": "the low half"},
	"rough": {"approx": "approximately ", "full": "approximately "},
	"whole": {"rni": "to the nearest whole number", "rzi": "toward zero to a whole number", "rmi": "down to a whole number", "rpi": "up to a whole number"},
	"class": {
		"finite": "finite", "infinite": "infinite", "number": "a number, not NaN", "notanumber": "NaN",
		"normal": "a normal number or zero", "subnormal": "subnormal",
	},
	"beyond": {"clamp": "counts past 32 are held at 32", "": "the count is taken modulo 32"},
	"geometry": {
		"1d": "1-D", "2d": "2-D", "3d": "3-D", "4d": "4-D", "5d": "5-D", "a1d": "layered 1-D", "a2d": "layered 2-D", "cube": "cube-map",
		"acube": "layered cube-map", "2dms": "multisample 2-D", "a2dms": "layered multisample 2-D",
	},
	"channel": {"r": "red", "g": "green", "b": "blue", "a": "alpha"},
	"property": {
		"width": "width", "height": "height", "depth": "depth", "channel_data_type": "channel type", "channel_order": "channel order",
		"normalized_coords": "use of normalised coordinates", "array_size": "layer count", "num_mipmap_levels": "mipmap count",
		"num_samples": "sample count", "force_unnormalized_coords": "use of unnormalised coordinates", "filter_mode": "filter",
		"addr_mode_0": "x address mode", "addr_mode_1": "y address mode", "addr_mode_2": "z address mode", "memory_layout": "memory layout",
	},
	"field": {
		"global_address": "base address", "rank": "highest dimension", "box_dim": "tile size", "global_dim": "tensor size",
		"global_stride": "byte stride", "element_stride": "element stride", "elemtype": "element type",
		"interleave_layout": "interleaving", "swizzle_mode": "swizzle", "swizzle_atomicity": "swizzle granularity", "fill_mode": "out-of-bounds fill",
	},
	"count":    {"x1": "1", "x2": "2", "x4": "4", "x8": "8", "x16": "16", "x32": "32", "x64": "64", "x128": "128"},
	"fragment": {"a": "A", "b": "B", "c": "accumulator", "d": "result"},
	"order":    {"row": "row-major", "col": "column-major"},
	"sparse":   {"sp": "sparse ", "sp::ordered_metadata": "sparse "},
	"level":    {"L1": "L1", "": "L2"},
	"kind": {
		"kind::f16": "16-bit float", "kind::tf32": "tf32", "kind::f8f6f4": "8-, 6- or 4-bit float", "kind::i8": "8-bit integer",
		"kind::mxf8f6f4": "block-scaled narrow float", "kind::mxf4": "block-scaled 4-bit float", "kind::mxf4nvf4": "block-scaled 4-bit float",
	},
	"mode": {
		"f4e": "a forward 4-byte window", "b4e": "a backward 4-byte window", "rc8": "one byte repeated", "rc16": "one half repeated",
		"ecl": "a window clamped at the left edge", "ecr": "a window clamped at the right edge",
	},
}
