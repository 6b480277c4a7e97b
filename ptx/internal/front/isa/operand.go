package isa

import (
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// Shape tells how an operand is written.
type Shape uint8

// The shapes.
const (
	Value     Shape = iota // a register or a constant, or a vector of them
	Address                // [a]
	Tuple                  // [handle, {coordinates}]; the other fields describe the coordinates
	Label                  // a branch's target
	LabelList              // the label of a .branchtargets
	CallList               // (a, b); a call's operands follow its callee and not the table
)

// Leeway is what an operand may be besides a register of its type or a constant.
type Leeway uint16

// The kinds of leeway, in the order of their signs in leewaySigns.
const (
	MaySink      Leeway = 1 << iota // _
	OnlyConstant                    // no register
	MayBeWider                      // a register with more bits than the type
	MayBeSpecial                    // %tid.x
	MayBeSymbol                     // a variable's name, for its address
	MayNegate                       // -a
	MayPack                         // a vector whose elements together have the type's bits
	MayBePadded                     // a scalar, or a vector longer than needed
	MayPair                         // d|p
	MustPair
	MayLackBraces // a one-element vector
	MayHaveSampler
)

const leewaySigns = "_#+%&-^~"

// Has reports whether any of the wanted kinds of leeway is given.
func (l Leeway) Has(wanted Leeway) bool { return l&wanted != 0 }

// Operand describes one operand. In a Form, Types, Count and Space still depend on the modifiers
// and are unset; in a Signature they are filled in.
type Operand struct {
	Name     string // its role, as "mask"; empty where only _ may stand
	Handle   string // a tuple's first part, as "texture"
	Shape    Shape
	Leeway   Leeway
	Types    []syntax.Type // any one of them
	Count    int           // a vector's length, or zero
	Space    syntax.Space  // of an address
	Values   []Interval    // what a constant may be; empty for anything
	Selector *Slot         // the .b0 of a video instruction's operand
	Optional bool
	With     *Slot // the operand is there exactly if the mnemonic has one of these modifiers
	Need     Need

	types, count string
}

// Interval is a range of integers, both ends included.
type Interval struct{ Low, High int64 }

func readOperand(text string) Operand {
	var o Operand
	if text[0] == '(' {
		return Operand{Name: strings.Trim(text, "()"), Shape: CallList}
	}
	if text[0] == '[' {
		parts := strings.Fields(strings.Trim(text, "[]"))
		if len(parts) == 1 {
			name, space, _ := strings.Cut(parts[0], ":")
			return Operand{Name: name, Shape: Address, Space: syntax.SpaceNamed(space)}
		}
		o.Shape, o.Handle, text = Tuple, parts[0], parts[len(parts)-1]
		if len(parts) == 3 {
			o.Leeway |= MayHaveSampler
		}
	}
	text, need, _ := strings.Cut(text, "@")
	text, with, conditional := strings.Cut(text, "?")
	text, values, _ := strings.Cut(text, "=")
	text, o.count, _ = strings.Cut(text, "*")
	text, o.types, _ = strings.Cut(text, ":")
	o.Need, o.Values, o.Optional = readNeed(need), readIntervals(values), conditional && with == ""
	if with != "" {
		o.With = new(readSlot(with))
	}
	switch o.types {
	case "label":
		o.Shape = Label
	case "labels":
		o.Shape = LabelList
	}
	o.readName(text)
	if o.Leeway.Has(OnlyConstant) {
		o.types = "u32"
	}
	return o
}

func (o *Operand) readName(text string) {
	for ; text != "" && strings.IndexByte(leewaySigns, text[0]) >= 0; text = text[1:] {
		o.Leeway |= 1 << strings.IndexByte(leewaySigns, text[0])
	}
	if first, _, found := strings.Cut(text, "{|"); found {
		text, o.Leeway = first, o.Leeway|MayPair
	} else if first, _, found := strings.Cut(text, "|"); found {
		text, o.Leeway = first, o.Leeway|MustPair
	}
	var selectors []Slot
	o.Name, selectors = readSlots(text)
	if len(selectors) > 0 {
		o.Selector = &selectors[0]
	}
}

func readIntervals(text string) []Interval {
	if text == "" {
		return nil
	}
	var intervals []Interval
	for part := range strings.SplitSeq(text, "|") {
		low, high, found := strings.Cut(part, "..")
		if !found {
			high = low
		}
		intervals = append(intervals, Interval{must(strconv.ParseInt(low, 10, 64)), must(strconv.ParseInt(high, 10, 64))})
	}
	return intervals
}

// presentIn reports whether the mnemonic's modifiers leave room for the operand.
func (o *Operand) presentIn(m *syntax.Mnemonic) bool {
	return o.With == nil || slices.ContainsFunc(m.Modifiers, func(modifier string) bool {
		return o.With.Find(modifier) != nil || o.With.Find(stem(modifier)) != nil
	})
}

// resolved returns the operand with everything that depends on the modifiers filled in.
func (o Operand) resolved(m *syntax.Mnemonic) Operand {
	if o.Shape == Address && o.Space == syntax.Generic {
		o.Space = m.Space()
	}
	if o.Shape != Value && o.Shape != Tuple {
		return o
	}
	o.Count = evaluate(o.count, m)
	if o.count == "v" && o.Count == 1 {
		o.Leeway |= MayLackBraces
	}
	for name := range strings.SplitSeq(o.types, "|") {
		t := typeIn(name, m)
		if strings.HasPrefix(name, "P") && t.Bits() < 32 {
			o.Count = o.Count * t.Bits() / 32
			t = packed(t)
		}
		o.Types = append(o.Types, t)
	}
	return o
}

// typeIn reads a type's name, or a reference to one of the mnemonic's types.
func typeIn(name string, m *syntax.Mnemonic) syntax.Type {
	if t := syntax.TypeNamed(name); t != syntax.NoType {
		return t
	}
	index := 0
	if len(name) == 2 {
		index = int(name[1] - '1')
	}
	switch {
	case index >= len(m.Types):
		return syntax.U32
	case name == "W":
		return m.Types[0] + 1 // the list of types has each integer's double right after it
	}
	return m.Types[index]
}

func packed(element syntax.Type) syntax.Type {
	if element == syntax.F16 {
		return syntax.F16x2
	}
	return syntax.B32
}

// evaluate computes a vector's length from a product such as "2x" or "mk/32".
func evaluate(product string, m *syntax.Mnemonic) int {
	if product == "" {
		return 0
	}
	product, divisor, _ := strings.Cut(product, "/")
	letters := strings.TrimLeft(product, "0123456789")
	n := max(leadingNumber(product), 1)
	for _, letter := range letters {
		n *= quantity(letter, m)
	}
	return n / max(leadingNumber(divisor), 1)
}

func leadingNumber(text string) int {
	n := 0
	for i := 0; i < len(text) && text[i]-'0' < 10; i++ {
		n = n*10 + int(text[i]-'0')
	}
	return n
}

// geometries gives the number of coordinates, and how many of them are in space.
var geometries = map[string][2]int{
	"1d": {1, 1}, "2d": {2, 2}, "3d": {3, 3}, "4d": {4, 4}, "5d": {5, 5}, "a1d": {2, 1}, "a2d": {3, 2},
	"cube": {3, 3}, "acube": {4, 3}, "2dms": {3, 2}, "a2dms": {4, 2},
}

func quantity(letter rune, m *syntax.Mnemonic) int {
	for _, modifier := range m.Modifiers {
		geometry, isGeometry := geometries[modifier]
		switch {
		case letter == 'g' && isGeometry:
			return geometry[0]
		case letter == 'e' && isGeometry:
			return geometry[1]
		case letter == 'o' && isGeometry:
			return geometry[0] - 2
		case letter == 'c' && modifier == "cta_group::2":
			return 2
		case leadingNumber(modifier[1:]) == 0:
		case rune(modifier[0]) == letter, modifier[0] == 'm' && (letter == 'n' || letter == 'k'):
			return leadingNumber(modifier[strings.IndexRune(modifier, letter)+1:])
		}
	}
	return 1
}
