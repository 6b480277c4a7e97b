package pseudocode

// A compiler's register numbers say nothing, so the few values that a programmer would name get names: x, y and z
// for the thread's place in the grid, and i, j, k for loop counters. A register that someone named by hand keeps
// that name, and no made-up name is one that a parameter, variable or rename already has.

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// giveName gives a value a name that stays good after its register is overwritten.
func (e *Expressions) giveName(v int32, name string) { e.names[v], e.lasting[v] = name, !e.renamed(v) }

// ParameterName returns param0, param1 … for the names that compilers make up, and keeps any other.
func ParameterName(param *syntax.Variable, k int) string {
	name, numbered := param.Name, "_param_"+strconv.Itoa(k)
	if len(name) > 24 || len(name) > len(numbered) && name[len(name)-len(numbered):] == numbered {
		return "param" + strconv.Itoa(k)
	}
	return name
}

// handName returns a register's name without its %, unless it is numbered as compilers do.
func handName(register string) string {
	if strings.ContainsAny(register, "0123456789") {
		return ""
	}
	return strings.TrimPrefix(register, "%")
}

// reserveNames collects the names that the notes can already hold.
func (e *Expressions) reserveNames() {
	for _, name := range e.renames {
		e.reserved[name] = true
	}
	for _, name := range e.parameters {
		e.reserved[e.renames.Name(name)] = true
	}
	for i := range e.Code {
		for k := range e.Code[i].Operands {
			if o := &e.Code[i].Operands[k]; o.Var != nil && !o.UsesRegister() && o.Var.Space != syntax.Param {
				e.reserved[e.symbolName(o.Name)] = true
			}
		}
	}
	for _, r := range e.Registers {
		if name := handName(r.Name); name != "" {
			e.byHand[name] = true
		}
	}
}

// ownName returns what the author called a value's register, or "".
func (e *Expressions) ownName(v int32) string {
	if reg := e.Values[v].Reg; reg != e.Carry() && !e.reserved[handName(e.Registers[reg].Name)] {
		return handName(e.Registers[reg].Name)
	}
	return ""
}

func (e *Expressions) free(candidates ...string) []string {
	return slices.DeleteFunc(candidates, func(name string) bool { return e.reserved[name] || e.byHand[name] })
}

func (e *Expressions) nameGlobalIndex(v int32, axis string) {
	if own := e.ownName(v); own != "" {
		e.names[v] = own
	} else if names := e.free(axis, "i"+axis); len(names) > 0 {
		e.giveName(v, names[0])
	}
}

// nameInductions calls the variable that controls each loop i, j, k … by depth.
func (e *Expressions) nameInductions() {
	letters := e.free("i", "j", "k", "l", "m", "n")
	for loop, l := range e.Graph.Loops {
		test, found := e.ExitTest(int32(loop))
		if !found || int(l.Depth) > len(letters) {
			continue
		}
		e.names[test.Phi] = cmp.Or(e.ownName(test.Phi), letters[l.Depth-1])
		if next := e.Inductions()[test.Phi].Next; e.Origin[next] == next {
			e.names[next] = e.names[test.Phi]
		}
	}
}
