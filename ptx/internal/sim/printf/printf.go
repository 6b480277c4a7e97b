// Package printf formats as C's printf does on a GPU.
package printf

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// maxField bounds a width or a precision, so that one conversion cannot take much memory.
const maxField = 1 << 12

// conversion is one %… of a format.
type conversion struct {
	flags     string
	width     int
	precision int // -1 if none is given
	bits      int // of an integer
	verb      byte
}

// Call is where a format's arguments come from and where its text goes.
type Call struct {
	PointerSize int
	Next        func(size int) uint64       // takes the next argument
	Text        func(address uint64) []byte // returns the string that a pointer leads to
	Write       func(text string)
}

type printer struct {
	Call
	format []byte // what is left of it
}

// Print writes a format, piece by piece.
func Print(format []byte, call Call) {
	for p := (printer{call, format}); len(p.format) > 0; {
		plain, rest, found := bytes.Cut(p.format, []byte{'%'})
		p.Write(string(plain))
		p.format = rest
		if found {
			p.Write(p.convert(p.parse()))
		}
	}
}

// take consumes the format's leading characters that are among these.
func (p *printer) take(characters string) string {
	rest := bytes.TrimLeft(p.format, characters)
	taken := p.format[:len(p.format)-len(rest)]
	p.format = rest
	return string(taken)
}

func (p *printer) number() int {
	if p.take("*") != "" {
		return min(max(int(int32(p.Next(4))), -maxField), maxField)
	}
	n, _ := strconv.Atoi(p.take("0123456789"))
	return min(n, maxField)
}

func (p *printer) parse() conversion {
	c := conversion{flags: p.take("-+ #0"), precision: -1, bits: 32}
	c.width = p.number()
	if c.width < 0 {
		c.flags, c.width = c.flags+"-", -c.width
	}
	if p.take(".") != "" {
		c.precision = max(p.number(), -1)
	}
	switch p.take("hlLzjt") {
	case "":
	case "h":
		c.bits = 16
	case "hh":
		c.bits = 8
	default:
		c.bits = 64
	}
	if len(p.format) > 0 {
		c.verb, p.format = p.format[0], p.format[1:]
	}
	return c
}

func (p *printer) convert(c conversion) string {
	switch c.verb {
	case 'd', 'i', 'u', 'o', 'x', 'X':
		return c.integer(p.Next(max(c.bits/8, 4)))
	case 'f', 'F', 'e', 'E', 'g', 'G', 'a', 'A':
		return c.float(math.Float64frombits(p.Next(8)))
	case 'c':
		return c.pad("", string([]byte{byte(p.Next(4))}), false)
	case 's':
		text := p.Text(p.Next(p.PointerSize))
		if c.precision >= 0 {
			text = text[:min(c.precision, len(text))]
		}
		return c.pad("", string(text), false)
	case 'p':
		if address := p.Next(p.PointerSize); address != 0 {
			return c.pad("0x", strconv.FormatUint(address, 16), true)
		}
		return c.pad("", "(nil)", false)
	case '%', 0:
		return "%"
	}
	return string([]byte{'%', c.verb})
}

func (c conversion) has(flag byte) bool { return strings.IndexByte(c.flags, flag) >= 0 }

func (c conversion) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has('+'):
		return "+"
	case c.has(' '):
		return " "
	}
	return ""
}

// pad fills the field's width. Zeros, where they are allowed, go between the prefix and the body.
func (c conversion) pad(prefix, body string, zeros bool) string {
	missing := max(c.width-len(prefix)-len(body), 0)
	switch {
	case c.has('-'):
		return prefix + body + strings.Repeat(" ", missing)
	case zeros && c.has('0'):
		return prefix + strings.Repeat("0", missing) + body
	}
	return strings.Repeat(" ", missing) + prefix + body
}

func (c conversion) inCase(text string) string {
	if c.verb < 'a' {
		return strings.ToUpper(text)
	}
	return text
}

func (c conversion) integer(value uint64) string {
	keep := ^uint64(0) >> (64 - c.bits)
	value &= keep
	prefix, base := "", 10
	switch c.verb {
	case 'd', 'i':
		negative := value>>(c.bits-1) != 0
		prefix = c.sign(negative)
		if negative {
			value = -value & keep
		}
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
		if c.has('#') && value != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(value, base)
	if value == 0 && c.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(c.precision-len(digits), 0)) + digits
	if c.verb == 'o' && c.has('#') && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return c.inCase(c.pad(prefix, digits, c.precision < 0))
}

func (c conversion) float(value float64) string {
	sign, verb := c.sign(math.Signbit(value)), c.verb|0x20
	value = math.Abs(value)
	switch {
	case math.IsNaN(value):
		return c.inCase(c.pad(sign, "nan", false))
	case math.IsInf(value, 0):
		return c.inCase(c.pad(sign, "inf", false))
	case verb == 'a':
		// Go writes at least two digits of the exponent, and C as few as it can.
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(value, 'x', c.precision, 64)[2:], "p")
		power, _ := strconv.Atoi(exponent)
		return c.inCase(c.pad(sign+"0x", fmt.Sprintf("%sp%+d", mantissa, power), true))
	}
	if c.precision < 0 {
		c.precision = 6
	}
	return c.inCase(c.pad(sign, c.decimal(value, verb), true))
}

func (c conversion) decimal(value float64, verb byte) string {
	precision, general := c.precision, verb == 'g'
	if general {
		verb, precision = 'e', max(precision, 1)-1
		_, exponent, _ := strings.Cut(strconv.FormatFloat(value, 'e', precision, 64), "e")
		if power, _ := strconv.Atoi(exponent); -4 <= power && power <= precision {
			verb, precision = 'f', precision-power
		}
	}
	mantissa, exponent, scientific := strings.Cut(strconv.FormatFloat(value, verb, precision, 64), "e")
	if precision == 0 && c.has('#') {
		mantissa += "."
	} else if precision > 0 && general && !c.has('#') {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	if scientific {
		return mantissa + "e" + exponent
	}
	return mantissa
}
