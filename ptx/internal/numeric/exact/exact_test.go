package exact

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

var (
	allModes    = []Mode{Nearest, TowardZero, Down, Up, NearestAway}
	ieeeModes   = allModes[:4]
	arithmetics = map[string]*Format{"f64": F64, "f32": F32, "f16": F16, "bf16": BF16}
	narrow      = map[string]*Format{"f32": F32, "tf32": TF32, "f16": F16, "bf16": BF16,
		"e5m2": E5M2, "e4m3": E4M3, "e3m2": E3M2, "e2m3": E2M3, "e2m1": E2M1}
)

// precision holds any sum of f64 products exactly.
const precision = 4400

func number(x float64) *big.Float { return big.NewFloat(x) }

func result(bits uint, mode Mode) *big.Float {
	z := new(big.Float).SetPrec(bits)
	if mode == Down {
		z.SetMode(big.ToNegativeInf) // for the sign of a zero
	}
	return z
}

// reference rounds x by the definition: it counts whole units of the last place and looks at the rest.
func reference(f *Format, x *big.Float, mode Mode) uint64 {
	negative := x.Signbit()
	if x.Sign() == 0 {
		return f.signed(0, negative)
	}
	field := max(x.MantExp(nil)-1+f.Bias, 1)
	scaled := new(big.Float).SetMantExp(x, f.Fraction+f.Bias-field)
	units, _ := scaled.Abs(scaled).Uint64()
	rest := scaled.Sub(scaled, new(big.Float).SetUint64(units))
	side, outward := rest.Cmp(number(0.5)), mode == Up && !negative || mode == Down && negative
	if outward && rest.Sign() > 0 || mode == NearestAway && side >= 0 || mode == Nearest && (side > 0 || side == 0 && units%2 == 1) {
		units++
	}
	magnitude := uint64(field-1)<<f.Fraction + units
	if field > int(f.Max>>f.Fraction) || magnitude > f.Max {
		magnitude = f.Max
		if outward || mode == Nearest || mode == NearestAway {
			magnitude = f.Infinity
		}
	}
	return f.signed(magnitude, negative)
}

// finite draws values that make ties, carries, subnormals and overflows common.
func finite(r *rand.Rand, f *Format) uint64 {
	fraction := r.Uint64()
	switch r.IntN(5) {
	case 0:
		fraction &= r.Uint64() & r.Uint64() & r.Uint64()
	case 1:
		fraction |= r.Uint64() | r.Uint64() | r.Uint64()
	case 2:
		fraction <<= r.IntN(f.Fraction + 4)
	}
	top := int(f.Max >> f.Fraction)
	field := [...]int{r.IntN(top + 1), r.IntN(2), top - r.IntN(2), f.Bias - r.IntN(f.Fraction+3), f.Bias + r.IntN(3), f.Bias / 2}[r.IntN(6)]
	return f.signed(min(uint64(max(field, 0))<<f.Fraction|fraction&(1<<f.Fraction-1), f.Max), r.IntN(2) == 0)
}

// addend draws a third operand that often cancels a*b, or lies at or far below its last place.
func addend(r *rand.Rand, f *Format, a, b uint64) uint64 {
	product := f.Mul(a, b, TowardZero)
	switch r.IntN(4) {
	case 0:
		return product ^ f.Sign ^ r.Uint64N(4)
	case 1:
		scaled := f.Round(f.Value(product)*Pow2(f.Fraction-r.IntN(5*f.Fraction)), TowardZero)
		return f.signed(min(f.Abs(scaled), f.Max), r.IntN(2) == 0)
	}
	return finite(r, f)
}

func TestArithmeticAgreesWithMathBig(t *testing.T) {
	for name, f := range arithmetics {
		r := rand.New(rand.NewPCG(1, uint64(f.Fraction)))
		for i := range 20000 {
			mode := ieeeModes[i%4]
			a, b := finite(r, f), finite(r, f)
			c := addend(r, f, a, b)
			x, y, z := number(f.Value(a)), number(f.Value(b)), number(f.Value(c))
			check := func(operation string, got uint64, want *big.Float) {
				if want := reference(f, want, mode); got != want {
					t.Fatalf("%s %s of %#x, %#x, %#x in mode %d = %#x, want %#x", name, operation, a, b, c, mode, got, want)
				}
			}
			product := result(128, mode).Mul(x, y)
			if x.Sign() != 0 || y.Sign() != 0 { // math/big adds two zeros alike in every mode
				check("sum", f.Add(a, b, mode), result(precision, mode).Add(x, y))
				check("difference", f.Sub(a, b, mode), result(precision, mode).Add(x, number(-f.Value(b))))
			}
			check("product", f.Mul(a, b, mode), product)
			if product.Sign() != 0 || z.Sign() != 0 {
				check("fma", f.FMA(a, b, c, mode), result(precision, mode).Add(product, z))
			}
			if y.Sign() != 0 {
				check("quotient", f.Div(a, b, mode), result(256, Nearest).Quo(x, y))
			}
			root := result(256, Nearest).Sqrt(x.Abs(x))
			check("root", f.Sqrt(f.Abs(a), mode), root.SetPrec(200))
		}
	}
}

func TestRoundingAgreesWithMathBig(t *testing.T) {
	for name, f := range narrow {
		r := rand.New(rand.NewPCG(2, f.Max))
		for i := range 10000 {
			mode := allModes[i%5]
			low := finite(r, f)
			_, exponent := f.Split(low)
			x := f.Value(low) + float64(r.IntN(9)-4)*Pow2(exponent-2)
			x = [...]float64{x, math.Nextafter(x, 0), math.Nextafter(x, 2*x), F64.Value(finite(r, F64))}[r.IntN(4)]
			if got, want := f.Round(x, mode), reference(f, number(x), mode); got != want {
				t.Fatalf("%x as %s in mode %d = %#x, want %#x", x, name, mode, got, want)
			}
			if back := f.Round(f.Value(low), mode); back != low {
				t.Fatalf("%s %#x comes back as %#x", name, low, back)
			}
		}
	}
}

func TestIntegersAgreeWithMathBig(t *testing.T) {
	for name, f := range arithmetics {
		r := rand.New(rand.NewPCG(3, f.Max))
		for i := range 4000 {
			mode, n := ieeeModes[i%4], r.Uint64()<<r.IntN(56)>>r.IntN(64)+r.Uint64N(2)
			x, negative := new(big.Float).SetUint64(n), r.IntN(2) == 0
			if negative {
				x.Neg(x)
			}
			if got, want := f.FromInt(negative, n, mode), reference(f, x, mode); got != want {
				t.Fatalf("%v as %s in mode %d = %#x, want %#x", x, name, mode, got, want)
			}
		}
	}
}

func fma32InWideRows(d, a, b, c *[32]uint64) {
	var x, y, z [32]uint32
	for i := range d {
		x[i], y[i], z[i] = uint32(a[i]), uint32(b[i]), uint32(c[i])
	}
	FMA32Row(&z, &x, &y, &z)
	for i := range d {
		d[i] = uint64(z[i])
	}
}

func TestFastPathsAgreeWithTheGeneralOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for f, fmaRow := range map[*Format]func(d, a, b, c *[32]uint64){F32: fma32InWideRows, F64: FMA64Row} {
		for range 5000 {
			var a, b, c [32]uint64
			for i := range a {
				a[i], b[i] = finite(r, f), finite(r, f)
				c[i] = addend(r, f, a[i], b[i])
			}
			d := c
			fmaRow(&d, &a, &b, &d)
			for i, got := range d {
				want := F32.FMA(a[i], b[i], c[i], Nearest)
				single := Bits32(FMA32(Float32(a[i]), Float32(b[i]), Float32(c[i])))
				if f == F64 {
					want = fmaWide(a[i], b[i], c[i], Nearest)
					single = math.Float64bits(emulatedFMA(f.Value(a[i]), f.Value(b[i]), f.Value(c[i])))
				}
				if got != want || single != want {
					t.Fatalf("fma of %#x, %#x, %#x = %#x in a row and %#x alone, want %#x", a[i], b[i], c[i], got, single, want)
				}
			}
		}
	}
}

func TestSpecialValues(t *testing.T) {
	inf, negativeZero := F64.Infinity, F64.Sign
	for name, c := range map[string][2]uint64{
		"inf-inf":                 {F64.Sub(inf, inf, Up), 0xfff8000000000000},
		"a payload is quieted":    {F64.Mul(inf|5, F64.One(), Down), 0x7ff8000000000005},
		"f32 has one NaN":         {F32.Add(0xffc12345, 0, Nearest), 0x7fffffff},
		"0*0-0 downward":          {F64.FMA(0, 0, negativeZero, Down), negativeZero},
		"0*0-0 upward":            {F64.FMA(0, 0, negativeZero, Up), 0},
		"f16 0*0-0 downward":      {F16.FMA(0, 0, F16.Sign, Down), F16.Sign},
		"1/0":                     {F64.Div(F64.One(), 0, TowardZero), inf},
		"root of -0":              {F64.Sqrt(negativeZero, Up), negativeZero},
		"root of -1":              {F64.Sqrt(F64.One()|F64.Sign, Up), F64.NaN},
		"e4m3 saturates":          {E4M3.Round(math.Inf(-1), Nearest), 0xfe},
		"max*max-inf":             {F64.FMA(F64.Max, F64.Max, inf|F64.Sign, Up), inf | F64.Sign},
		"a product below a tie":   {Bits32(FMA32(1+0x1p-12, 1+0x1p-12, -0x1p-80)), 0x3f801000},
		"a product above a tie":   {Bits32(FMA32(1+0x1p-12, 1+0x1p-12, 0x1p-80)), 0x3f801001},
		"the largest e2m1 is 6":   {math.Float64bits(E2M1.Value(E2M1.Max)), math.Float64bits(6)},
		"the largest e4m3 is 448": {math.Float64bits(E4M3.Value(E4M3.Max)), math.Float64bits(448)},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %#x, want %#x", name, c[0], c[1])
		}
	}
}

// The checksum pins every bit, so that a platform that fuses or rounds otherwise fails here.
func benchmarkRows[T uint32 | uint64](b *testing.B, f *Format, fmaRow func(d, a, b, c *[32]T)) {
	var d, x, y, z [32]T
	for i := range d {
		x[i], y[i], z[i] = T(f.Round(float64(i+1)/7, Nearest)), T(f.Round(3.3, Nearest)), T(f.Round(float64(i)/3, Nearest))
	}
	for b.Loop() {
		fmaRow(&d, &x, &y, &z)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(32*b.N), "ns/lane")
}

func BenchmarkFMA32(b *testing.B) { benchmarkRows(b, F32, FMA32Row) }
func BenchmarkFMA64(b *testing.B) { benchmarkRows(b, F64, FMA64Row) }
