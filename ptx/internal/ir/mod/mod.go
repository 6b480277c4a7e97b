// Package mod numbers the modifiers of the instruction table, other than types and matrix shapes.
package mod

import (
	"slices"
	"strings"
	"sync"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// Modifier is a word after an opcode's dot, such as Ftz or SharedCluster.
type Modifier uint16

var names = sync.OnceValue(func() []string { return strings.Split(sortedNames, " ") })

// Named returns the modifier written as name, without its dot, or None.
func Named(name string) Modifier {
	if i, found := slices.BinarySearch(names(), name); found {
		return Modifier(i)
	}
	return None
}

func (m Modifier) String() string { return names()[m] }

// Space returns the state space that the modifier names, or Generic.
func (m Modifier) Space() syntax.Space { return syntax.SpaceNamed(m.String()) }
