// Command unroll writes the simulator's hot lane loops out in full, as unrolled.go.
//
// Go does not unroll loops, and in WebAssembly every turn of one goes through a jump table, so
// straight-line code is about twice as fast there.
package main

import (
	"bytes"
	"fmt"
	"go/format"
	"log"
	"os"
	"regexp"
	"strings"
)

const lanes = 32

// form is an instruction with a fast path. In its expression A, B and C are the sources in a lane,
// P is its bit of a predicate source, and K is a second source that is a constant.
type form struct {
	name, result, sources, expression, mnemonics string
}

func forms() []form {
	all := []form{
		{"mulLow32", "u32", "u32 u32", "A * B", "mul.lo.s32 mul.lo.u32"},
		{"mulLow64", "u64", "u64 u64", "A * B", "mul.lo.s64 mul.lo.u64"},
		{"mulHighU32", "u32", "u32 u32", "uint32(uint64(A) * uint64(B) >> 32)", "mul.hi.u32"},
		{"mulHighS32", "s32", "s32 s32", "int32(int64(A) * int64(B) >> 32)", "mul.hi.s32"},
		{"mulWideU32", "u64", "u32 u32", "uint64(A) * uint64(B)", "mul.wide.u32"},
		{"mulWideS32", "s64", "s32 s32", "int64(A) * int64(B)", "mul.wide.s32"},
		{"madLow32", "u32", "u32 u32 u32", "A*B + C", "mad.lo.s32 mad.lo.u32"},
		{"madWideU32", "u64", "u32 u32 u64", "uint64(A)*uint64(B) + C", "mad.wide.u32"},
		{"madWideS32", "s64", "s32 s32 s64", "int64(A)*int64(B) + C", "mad.wide.s32"},
		{"not32", "u32", "u32", "^A", "not.b32"},
		{"minS32", "s32", "s32 s32", "min(A, B)", "min.s32"},
		{"maxS32", "s32", "s32 s32", "max(A, B)", "max.s32"},
		{"widenU32", "u64", "u32", "uint64(A)", "cvt.u64.u32 cvt.s64.u32"},
		{"widenS32", "s64", "s32", "int64(A)", "cvt.s64.s32 cvt.u64.s32"},
		{"narrow64", "u32", "u64", "uint32(A)", "cvt.u32.u64 cvt.s32.s64 cvt.u32.s64 cvt.s32.u64"},
		{"floatOfS32", "f32", "s32", "float32(A)", "cvt.rn.f32.s32"},
		{"addF32", "f32", "f32 f32", "A + B", "add.f32 add.rn.f32"},
		{"subF32", "f32", "f32 f32", "A - B", "sub.f32 sub.rn.f32"},
		{"mulF32", "f32", "f32 f32", "float32(A * B)", "mul.f32 mul.rn.f32"},
		{"divF32", "f32", "f32 f32", "A / B", "div.rn.f32"},
		{"select64", "u64", "u64 u64 pred", "B ^ (A^B)&-P", "selp.b64 selp.u64 selp.s64 selp.f64"},
		{"select32", "u32", "u32 u32 pred", "B ^ (A^B)&-uint32(P)", "selp.b32 selp.u32 selp.s32 selp.f32"},
		{"add32ByConstant", "u32", "u32 u32", "A + K", "add.s32 add.u32"},
		{"and32ByConstant", "u32", "u32 u32", "A & K", "and.b32"},
		{"mulLow32ByConstant", "u32", "u32 u32", "A * K", "mul.lo.s32 mul.lo.u32"},
	}
	for _, width := range []int{32, 64} {
		for _, f := range widthForms() {
			expand := strings.NewReplacer("#", fmt.Sprint(width), "LAST", fmt.Sprint(width-1)).Replace
			all = append(all, form{expand(f.name), expand(f.result), expand(f.sources), expand(f.expression), expand(f.mnemonics)})
		}
	}
	return append(all, comparisons()...)
}

func widthForms() []form {
	return []form{
		{"add#", "u#", "u# u#", "A + B", "add.s# add.u#"},
		{"sub#", "u#", "u# u#", "A - B", "sub.s# sub.u#"},
		{"and#", "u#", "u# u#", "A & B", "and.b#"},
		{"or#", "u#", "u# u#", "A | B", "or.b#"},
		{"xor#", "u#", "u# u#", "A ^ B", "xor.b#"},
		{"left#", "u#", "u# u32", "A << B", "shl.b#"},
		{"rightU#", "u#", "u# u32", "A >> B", "shr.u# shr.b#"},
		{"left#ByConstant", "u#", "u# u32", "A << (K & LAST)", "shl.b#"},
		{"rightU#ByConstant", "u#", "u# u32", "A >> (K & LAST)", "shr.u# shr.b#"},
		{"rightS#ByConstant", "s#", "s# u32", "A >> (K & LAST)", "shr.s#"},
	}
}

// comparisons are the tests from which the lowering makes the others, by swapping and negating.
func comparisons() (all []form) {
	for _, t := range []string{"u32", "s32", "u64", "s64", "f32"} {
		all = append(all, form{"less" + strings.ToUpper(t), "pred", t + " " + t, "A < B", "setp.lt." + t})
	}
	for _, t := range []string{"u32", "u64", "f32"} {
		all = append(all, form{"equal" + strings.ToUpper(t), "pred", t + " " + t, "A == B", "setp.eq." + t})
	}
	return append(all, form{"atMostF32", "pred", "f32 f32", "A <= B", "setp.le.f32"})
}

type writer struct{ bytes.Buffer }

func (w *writer) line(format string, args ...any) { fmt.Fprintf(&w.Buffer, format+"\n", args...) }

func (w *writer) eachLane(text func(lane int) string) {
	for lane := range lanes {
		w.line("%s", text(lane))
	}
}

// element returns a lane of a view. A view of 32-bit values has two to a lane, and uses the low one.
func element(name, t string, lane any) string {
	if n, constant := lane.(int); constant && strings.HasSuffix(t, "32") {
		lane = 2 * n
	} else if strings.HasSuffix(t, "32") {
		lane = "2*lane"
	}
	return fmt.Sprintf("%s[%v]", name, lane)
}

var placeholder = regexp.MustCompile(`\b[ABCPK]\b`)

func (f *form) at(lane any) string {
	sources := strings.Fields(f.sources)
	return placeholder.ReplaceAllStringFunc(f.expression, func(name string) string {
		switch name {
		case "K":
			return "k"
		case "P":
			return fmt.Sprintf("(c >> %v & 1)", lane)
		}
		return element(strings.ToLower(name), sources[name[0]-'A'], lane)
	})
}

func (f *form) byConstant() bool { return strings.Contains(f.expression, "K") }

func (w *writer) form(f *form) {
	w.line("func %s(o fastOperands) RunFunc {\nreturn func(_ *Exec, mask uint32) {", f.name)
	for i, t := range strings.Fields(f.sources) {
		switch name := "abc"[i : i+1]; {
		case t == "pred":
			w.line("c := o.c.row()[0]")
		case i == 1 && f.byConstant():
			w.line("k := o.k")
		default:
			w.line("%s := as%s(o.%[1]s.row())", name, strings.ToUpper(t))
		}
	}
	if f.result == "pred" {
		w.line("var holds uint32")
		w.eachLane(func(lane int) string { return fmt.Sprintf("holds |= bit(%s) << %d", f.at(lane), lane) })
		w.line("setPredicate(o.d.row(), holds^o.k, mask)")
	} else {
		w.assignments(f)
	}
	w.line("}\n}\n")
}

func (w *writer) assignments(f *form) {
	mayBeNaN := f.result == "f32" && strings.HasPrefix(f.sources, "f32")
	w.line("d := as%s(o.d.row())", strings.ToUpper(f.result))
	w.line("if mask != AllLanes {\nfor ; mask != 0; mask &= mask - 1 {\nlane := FirstLane(mask)")
	if mayBeNaN {
		w.line("d[2*lane] = canonical(%s)", f.at("lane"))
	} else {
		w.line("%s = %s", element("d", f.result, "lane"), f.at("lane"))
	}
	w.line("}\nreturn\n}")
	w.eachLane(func(lane int) string { return element("d", f.result, lane) + " = " + f.at(lane) })
	if mayBeNaN {
		w.line("// A NaN in any lane makes the sum one.\nif sum := %s; sum != sum {\ncanonicalise(d)\n}", sumOf(0, lanes))
	}
}

// sumOf adds the lanes of d as a tree, whose additions can overlap.
func sumOf(first, count int) string {
	if count == 1 {
		return element("d", "f32", first)
	}
	return fmt.Sprintf("(%s + %s)", sumOf(first, count/2), sumOf(first+count/2, count/2))
}

func (w *writer) table(all []form, name string, byConstant bool) {
	w.line("func %s(mnemonic string) fastForm {\nswitch mnemonic {", name)
	for _, f := range all {
		if f.byConstant() == byConstant {
			types := strings.ReplaceAll(strings.ToUpper(f.result+" "+f.sources), "PRED", "Pred")
			w.line("case \"%s\":", strings.ReplaceAll(f.mnemonics, " ", `", "`))
			w.line("return fastForm{%s, []syntax.Type{syntax.%s}}", f.name, strings.ReplaceAll(types, " ", ", syntax."))
		}
	}
	w.line("}\nreturn fastForm{}\n}\n")
}

func (w *writer) perLane(doc, signature, prologue, statement, epilogue string) {
	w.line("// %s\nfunc %s {%s", doc, signature, prologue)
	w.eachLane(func(lane int) string { return strings.ReplaceAll(statement, "#", fmt.Sprint(lane)) })
	w.line("%s}\n", epilogue)
}

func (w *writer) helpers() {
	w.perLane("fillAll sets every lane.", "fillAll(row *Row, value uint64)", "", "row[#] = value", "")
	w.perLane("copyAll copies every lane.", "copyAll(to, from *Row)", "", "to[#] = from[#]", "")
	w.perLane("measure returns the least and the greatest of the lanes, and their OR.", "measure(row *Row) (low, high, bits uint64)",
		"\nlow = row[0]", "low, high, bits = min(low, row[#]), max(high, row[#]), bits|row[#]", "return low, high, bits\n")
	const (
		locals = "\nvar sum float64\nvar outer float32\nvar unsure uint32"
		round  = " + float64(c[2*#])\nouter = float32(sum * (1 + 0x1p-52))\nd[2*#], unsure = outer, unsure|bit(outer != float32(sum*(1-0x1p-52)))"
	)
	w.perLane("fusedAwayFromTies sets d to a*b+c, and reports whether that is sure to be rounded rightly and no NaN.\n"+
		"// It is if the double-precision sum rounds alike when moved a little either way.",
		"fusedAwayFromTies(d, a, b, c *[2 * WarpSize]float32) bool", locals,
		"sum = float64(float64(a[2*#])*float64(b[2*#]))"+round, "return unsure == 0\n")
	w.perLane("loadAndFuse is fusedAwayFromTies, after loading a and b at offsets that have been checked.",
		"loadAndFuse(d, a, b, c *[2 * WarpSize]float32, data *byte, aBase, bBase *Row, aDelta, bDelta uint64) bool", locals+"\nvar x, y float32",
		"x, y = *(*float32)(unsafe.Add(unsafe.Pointer(data), aBase[#]+aDelta)), *(*float32)(unsafe.Add(unsafe.Pointer(data), bBase[#]+bDelta))\n"+
			"a[2*#], b[2*#] = x, y\n"+
			"sum = float64(float64(x)*float64(y))"+round, "return unsure == 0\n")
	w.perLane("uniform reports whether all lanes are equal.", "uniform(row *Row) bool",
		"\nfirst, differs := row[0], uint64(0)", "differs |= row[#] ^ first", "return differs == 0\n")
	w.perLane("permute gives each lane the value of its source lane.", "permute(to, from *Row, sources *[WarpSize]uint8)",
		"", "to[#] = from[sources[#]&31]", "")
	w.perLane("offsetsWithin adds delta to each lane. Its result has the top bit set if any sum is not from 0 to last,\n"+
		"// and otherwise is the OR of the sums.", "offsetsWithin(offsets, base *Row, delta, last uint64) uint64",
		"\nvar all, room, offset uint64", "offset = base[#] + delta\noffsets[#], all, room = offset, all|offset, room|(last-offset)",
		"return all | room&(1<<63)\n")
	for _, width := range []int{8, 16, 32, 64} {
		word := fmt.Sprintf("*(*uint%d)(unsafe.Add(unsafe.Pointer(data), base[#]+delta))", width)
		signature := fmt.Sprintf("%d(row *Row, data *byte, base *Row, delta uint64)", width)
		w.perLane(fmt.Sprintf("gather%d reads at offsets that have been checked.", width), "gather"+signature, "", "row[#] = "+convert(word, width, 64), "")
		w.perLane(fmt.Sprintf("scatter%d writes at offsets that have been checked.", width), "scatter"+signature, "", word+" = "+convert("row[#]", 64, width), "")
	}
}

func convert(value string, from, to int) string {
	if from == to {
		return value
	}
	return fmt.Sprintf("uint%d(%s)", to, value)
}

func main() {
	var w writer
	w.line("// Code generated by \"go run ./unroll\"; DO NOT EDIT.\n\npackage sim\n")
	w.line("import (\n\"unsafe\"\n\n\"github.com/warpglass/warpglass/ptx/internal/front/syntax\"\n)\n")
	all := forms()
	w.table(all, "fastFormOf", false)
	w.table(all, "fastFormByConstant", true)
	w.helpers()
	for i := range all {
		w.form(&all[i])
	}
	source, err := format.Source(w.Bytes())
	if err == nil {
		err = os.WriteFile("unrolled.go", source, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
