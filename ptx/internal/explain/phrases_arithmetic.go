package explain

var arithmeticPhrases = [][2]string{
	{"add.cc", "add <1> and <2> as <values>, remembering the carry→"},
	{"add", "add <1> and <2> as <values>→"},
	{"addc", "add <1>, <2> and the last carry as <values>→"},
	{"sub.cc", "subtract <2> from <1> as <values>, remembering the borrow→"},
	{"sub", "subtract <2> from <1> as <values>→"},
	{"subc", "subtract <2> and the last borrow from <1> as <values>→"},
	{"mul.wide", "multiply <1> by <2> as <values>, keeping all <doubled> bits→"},
	{"mul.hi", "multiply <1> by <2> as <values>, keeping the high <bits> bits→"},
	{"mul.lo", "multiply <1> by <2> as <values>, keeping the low <bits> bits→"},
	{"mul", "multiply <1> by <2> as <values>→"},
	{"mad.wide", "multiply <1> by <2> as <values>, keeping all <doubled> bits, and add <3>→"},
	{"mad.hi", "multiply <1> by <2> as <values>, keeping the high <bits> bits, and add <3>→"},
	{"mad.lo", "multiply <1> by <2> as <values>, keeping the low <bits> bits, and add <3>→"},
	{"mad", "multiply <1> by <2> and add <3> as <values>→"},
	{"madc", "multiply <1> by <2> as <values>, and add <3> and the last carry to <half>→"},
	{"mul24.hi", "multiply the low 24 bits of <1> and <2> as <values>, keeping the top 32 of the 48 bits→"},
	{"mul24", "multiply the low 24 bits of <1> and <2> as <values>, keeping the low 32 bits→"},
	{"mad24.hi", "multiply the low 24 bits of <1> and <2> as <values>, and add <3> to the top 32 of the 48 bits→"},
	{"mad24", "multiply the low 24 bits of <1> and <2> as <values>, and add <3>→"},
	{"fma", "multiply <1> by <2> and add <3> as <values>, rounding only once→"},
	{"div.float", "[[<rough>]]divide <1> by <2> as <values>→"},
	{"div", "divide <1> by <2> as <values>, dropping the fraction→"},
	{"rem", "take the remainder of <1> divided by <2> as <values>→"},
	{"sad", "add the distance between <1> and <2> to <3> as <values>→"},
	{"abs", "take the absolute value of <1> as <value>→"},
	{"neg", "negate <1> as <value>→"},
	{"min.=4", "take the smallest of <1>, <2> and <3> as <values>→"},
	{"min", "take the smaller of <1> and <2> as <values>→"},
	{"max.=4", "take the largest of <1>, <2> and <3> as <values>→"},
	{"max", "take the larger of <1> and <2> as <values>→"},
	{"dp4a", "multiply the four bytes of <1> with those of <2>, and add the products to <3>→"},
	{"dp2a", "multiply the two 16-bit halves of <1> with the two bytes in <half> of <2>, and add the products to <3>→"},

	{"rcp", "[[<rough>]]take 1 / <1> as <value>→"},
	{"sqrt", "[[<rough>]]take the square root of <1> as <value>→"},
	{"rsqrt", "approximate 1 over the square root of <1> as <value>→"},
	{"sin", "approximate the sine of <1> radians as <value>→"},
	{"cos", "approximate the cosine of <1> radians as <value>→"},
	{"tanh", "approximate the hyperbolic tangent of <1> as <value>→"},
	{"lg2", "approximate the base-2 logarithm of <1> as <value>→"},
	{"ex2", "approximate 2 to the power <1> as <value>→"},
	{"copysign", "give <2> the sign of <1> as <values>→"},
	{"testp", "test whether <1>, as <value>, is <class>→"},

	{"setp", "test whether <1> <compares> <2> as <values>[[<unordered>]][[, <combine> <3>]], into <0a>[[, with the opposite in <0b>]]"},
	{"set.float", "test whether <1> <compares> <2> as <values2>[[<unordered>]][[, <combine> <3>]], giving 1.0 or 0.0→"},
	{"set", "test whether <1> <compares> <2> as <values2>[[<unordered>]][[, <combine> <3>]], giving all ones or zero→"},
	{"selp", "choose <1> if <3> is true, otherwise <2>→"},
	{"slct", "choose <1> if <3> is zero or positive, otherwise <2>→"},

	{"and.pred", "test whether <1> and <2> are both true→"},
	{"and", "keep the bits set in both <1> and <2> (<bits>-bit AND)→"},
	{"or.pred", "test whether <1> or <2> is true→"},
	{"or", "keep the bits set in <1> or <2> (<bits>-bit OR)→"},
	{"xor.pred", "test whether exactly one of <1> and <2> is true→"},
	{"xor", "keep the bits in which <1> and <2> differ (<bits>-bit XOR)→"},
	{"not.pred", "take the opposite of <1>→"},
	{"not", "flip all <bits> bits of <1>→"},
	{"cnot", "give 1 if <1> is zero, otherwise 0→"},
	{"lop3", "combine three values bit by bit[[ as <table>]], into <0a>[[; <0b> is whether that is non-zero, <combine> <5>]]"},
	{"shl", "shift the <bits> bits of <1> left by <2>→"},
	{"shr.s16", "shift <1> right by <2> as <value>, copying the sign bit in→"},
	{"shr.s32", "shift <1> right by <2> as <value>, copying the sign bit in→"},
	{"shr.s64", "shift <1> right by <2> as <value>, copying the sign bit in→"},
	{"shr", "shift the <bits> bits of <1> right by <2>, filling with zeros→"},
	{"shf.l", "join <2> (high) and <1> (low), shift left by <3> and keep the high 32 bits (<beyond>)→"},
	{"shf", "join <2> (high) and <1> (low), shift right by <3> and keep the low 32 bits (<beyond>)→"},
	{"popc", "count the one bits among the <bits> of <1>→"},
	{"clz", "count the zeros before the first one bit among the <bits> of <1>→"},
	{"bfind.shiftamt", "find the left shift that brings the highest significant bit of <1> to the top→"},
	{"bfind", "find the position of the highest significant bit of <1> as <value>→"},
	{"fns", "find set bit number <3> of <1>, counting from bit <2>→"},
	{"brev", "reverse the order of the <bits> bits of <1>→"},
	{"bfe", "extract <3> bits of <1> from bit <2> up, as <value>→"},
	{"bfi", "put the low <4> bits of <1> into a copy of <2> at bit <3>→"},
	{"bmsk", "make a mask of <2> one bits from bit <1> up→"},
	{"szext", "extend the low <2> bits of <1> to <value>→"},
	{"prmt", "pick four of the eight bytes of <1> and <2> by selector <3>[[ as <mode>]][[ (lowest first: <bytes>)]]→"},

	{"mov.{0", "split the <bits> bits of <1> into <0>, lowest part first"},
	{"mov.{1", "join <1>, lowest part first, into the <bits> bits of <0>"},
	{"mov", "set <0> to <1>, as <value>"},
	{"cvt.pack", "clamp <1> and <2> to <values> and pack them[[ below the bits of <3>]]→"},
	{"cvt.=3", "convert <1> and <2> from <values2> to <value>, the first in the high part→"},
	{"cvt.float.sat", "convert <1> from <value2> to <value>[[, rounding <whole>]], and clamp it to 0…1→"},
	{"cvt", "convert <1> from <value2> to <value>[[, rounding <whole>]]→"},
}

// videoPhrases covers the scalar video instructions and their two- and four-way SIMD forms.
func videoPhrases() [][2]string {
	phrases := [][2]string{
		{"vmad", "multiply the chosen parts of <1> and <2> and add <3>→"},
		{"vshl", "shift the chosen part of <1> left by that of <2>[[, combining with <3>]]→"},
		{"vshr", "shift the chosen part of <1> right by that of <2>[[, combining with <3>]]→"},
	}
	for _, action := range [][2]string{
		{"vadd", "add <1> and <2>"}, {"vsub", "subtract <2> from <1>"}, {"vavrg", "average <1> and <2>"},
		{"vabsdiff", "take the distance between <1> and <2>"}, {"vmin", "take the smaller of <1> and <2>"},
		{"vmax", "take the larger of <1> and <2>"}, {"vset", "test whether <1> <compares> <2>"},
	} {
		if action[0] != "vavrg" { // it has no scalar form
			phrases = append(phrases, [2]string{action[0], action[1] + ", using the chosen byte, half or word of each[[, and combine with <3>]]→"})
		}
		for suffix, parts := range map[string]string{"2": " in each 16-bit half", "4": " in each of four bytes"} {
			phrases = append(phrases,
				[2]string{action[0] + suffix + ".add", action[1] + parts + ", and add the results to <3>→"},
				[2]string{action[0] + suffix, action[1] + parts + ", taking unselected parts from <3>→"})
		}
	}
	return phrases
}
