package explain

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// constants are the numbers that deserve a name. They match to the last bit of the literal's precision.
var constants = []struct {
	name  string
	value float64
}{
	{"π", math.Pi}, {"2π", 2 * math.Pi}, {"4π", 4 * math.Pi}, {"π/2", math.Pi / 2}, {"π/4", math.Pi / 4},
	{"1/π", 1 / math.Pi}, {"2/π", 2 / math.Pi}, {"1/(2π)", 0.5 / math.Pi}, {"π/180", math.Pi / 180}, {"180/π", 180 / math.Pi},
	{"e", math.E}, {"ln(2)", math.Ln2}, {"ln(10)", math.Ln10}, {"log2(e)", math.Log2E}, {"log10(e)", math.Log10E},
	{"√2", math.Sqrt2}, {"1/√2", 1 / math.Sqrt2}, {"√π", math.SqrtPi}, {"1/3", 1.0 / 3}, {"2/3", 2.0 / 3}, {"1/6", 1.0 / 6},
	{"1/255", 1.0 / 255}, {"FLT_MAX", math.MaxFloat32}, {"FLT_MIN", 0x1p-126}, {"FLT_EPSILON", 0x1p-23},
	{"DBL_MAX", math.MaxFloat64}, {"DBL_MIN", 0x1p-1022}, {"DBL_EPSILON", 0x1p-52}, {"2^-32", 0x1p-32}, {"2^-24", 0x1p-24},
}

// Float writes the bits of a 32- or 64-bit float as a named constant such as 2π, or else as Decimal does.
func Float(raw uint64, width int) string {
	if name := constantName(raw, width); name != "" {
		return name
	}
	return Decimal(raw, width)
}

func constantName(raw uint64, width int) string {
	value := floatValue(raw, width)
	for _, c := range constants {
		if magnitude := math.Abs(value); magnitude == c.value || width == 32 && magnitude == float64(float32(c.value)) && !math.IsInf(value, 0) && value != 0 {
			if value < 0 {
				return "-" + c.name
			}
			return c.name
		}
	}
	return ""
}

// IsNamedConstant reports whether an operand is a float literal with a name, such as 2π.
func IsNamedConstant(o syntax.Operand) bool {
	return (o.Kind == syntax.Float32 || o.Kind == syntax.Float64) && constantName(o.Value, floatWidth(&o)) != ""
}

// Decimal writes the bits of a 32- or 64-bit float as the shortest decimal that reads back the same.
func Decimal(raw uint64, width int) string {
	value := floatValue(raw, width)
	switch {
	case math.IsNaN(value):
		return "NaN"
	case math.IsInf(value, 1):
		return "∞"
	case math.IsInf(value, -1):
		return "-∞"
	}
	format := byte('f')
	if magnitude := math.Abs(value); magnitude != 0 && (magnitude < 1e-4 || magnitude >= 1e9) {
		format = 'e'
	}
	text := strconv.FormatFloat(value, format, -1, width)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

func floatValue(raw uint64, width int) float64 {
	if width == 32 {
		return float64(math.Float32frombits(uint32(raw)))
	}
	return math.Float64frombits(raw)
}

func floatWidth(o *syntax.Operand) int {
	if o.Kind == syntax.Float32 {
		return 32
	}
	return 64
}

func literalTerm(o *syntax.Operand) string {
	switch o.Kind {
	case syntax.Float32:
		return fmt.Sprintf("0f%08X", o.Value)
	case syntax.Float64:
		return fmt.Sprintf("0d%016X", o.Value)
	}
	return strconv.FormatInt(int64(o.Value), 10)
}

// Literal decodes a literal that an instruction reads as type t, or returns "" if it is plain as written.
func Literal(o *syntax.Operand, t syntax.Type) string {
	if o.Kind == syntax.Float32 || o.Kind == syntax.Float64 {
		name, decimal := Float(o.Value, floatWidth(o)), Decimal(o.Value, floatWidth(o))
		if name != decimal {
			return name + " (" + decimal + ")"
		}
		return decimal
	}
	width := min(max(t.Bits(), 32), 64)
	value := o.Value & (math.MaxUint64 >> (64 - width))
	if signed := int64(o.Value); o.Kind != syntax.Int || signed > -256 && signed < 4096 {
		return ""
	}
	text := fmt.Sprintf("%#x", value)
	switch {
	case bits.OnesCount64(value) == 1:
		text += fmt.Sprintf(", bit %d alone", bits.TrailingZeros64(value))
	case value&(value+1) == 0:
		text += fmt.Sprintf(", the low %d bits", bits.OnesCount64(value))
	case t == syntax.B32 && LooksLikeFloat(value):
		text += ", the bits of the float " + Float(value, 32)
	}
	return text
}

// LooksLikeFloat reports whether 32 bits are more likely a round or well-known float than an integer.
func LooksLikeFloat(value uint64) bool {
	exponent := value >> 23 & 0xff
	return exponent > 100 && exponent < 155 && (value&0xfff == 0 || Float(value, 32) != Decimal(value, 32))
}

// Text returns the string that a byte array's initialiser spells, without its final zeros.
func Text(v *syntax.Variable) (string, bool) {
	if v.Init == nil || v.Type.Bits() != 8 || v.Init.Kind != syntax.Vector {
		return "", false
	}
	var spelled []byte
	for i := range v.Init.Items {
		item := &v.Init.Items[i]
		if item.Kind != syntax.Int {
			return "", false
		}
		spelled = append(spelled, byte(item.Value))
	}
	text := strings.TrimRight(string(spelled), "\x00")
	// Compilers may leave the final zero to the array's size; without one, a few printable bytes prove nothing.
	ended := int64(len(text)) < v.Size()
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) && !strings.ContainsRune("\n\t\r\x1b", r) }
	if text == "" || !ended && len(text) < 8 || !utf8.ValidString(text) || strings.ContainsFunc(text, unprintable) {
		return "", false
	}
	return text, true
}
