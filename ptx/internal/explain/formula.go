package explain

import (
	"strings"
	"sync"
)

// shortestFormulas holds, for each of the 256 truth tables, a formula over a, b and c with the fewest symbols.
// They are found by growing formulas in order of size, starting from the three inputs.
var shortestFormulas = sync.OnceValue(func() *[256]string {
	var formulas [256]string
	var topOperator [256]byte
	formulas[0x00], formulas[0xff] = "0", "~0"
	bySize := [][]uint8{nil, nil}
	found := 2
	offer := func(table uint8, operator byte, text func() string) {
		if formulas[table] == "" {
			formulas[table], topOperator[table] = text(), operator
			bySize[len(bySize)-1] = append(bySize[len(bySize)-1], table)
			found++
		}
	}
	under := func(operator byte, table uint8) string {
		if top := topOperator[table]; top == 0 || top == operator {
			return formulas[table]
		}
		return "(" + formulas[table] + ")"
	}
	for i, table := range []uint8{0xf0, 0xcc, 0xaa} {
		offer(table, 0, func() string { return "abc"[i : i+1] })
	}
	for size := 2; found < len(formulas); size++ {
		bySize = append(bySize, nil)
		for left := size - 2; left >= 1; left-- {
			for _, x := range bySize[left] {
				for _, y := range bySize[size-1-left] {
					for i, table := range []uint8{x & y, x | y, x ^ y} {
						op := "&|^"[i]
						offer(table, op, func() string { return under(op, x) + " " + string(op) + " " + under(op, y) })
					}
				}
			}
		}
		for _, x := range bySize[size-1] {
			offer(^x, 0, func() string { return "~" + under('~', x) })
		}
	}
	return &formulas
})

// Formula writes a lop3 truth table as a C expression over three operands.
func Formula(table uint8, a, b, c string) string {
	return strings.NewReplacer("a", a, "b", b, "c", c).Replace(shortestFormulas()[table])
}
