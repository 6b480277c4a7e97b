// Package op numbers the instructions of the table.
package op

import (
	"slices"
	"strings"
	"sync"
)

// Code is an instruction, such as Add or CpAsyncBulk, or a first word that several share, such as Cp.
type Code uint8

var names = sync.OnceValue(func() []string { return strings.Split(sortedNames, " ") })

// Named returns the code of a name such as "cp.async.bulk", or Unknown.
func Named(name string) Code {
	if i, found := slices.BinarySearch(names(), name); found {
		return Code(i)
	}
	return Unknown
}

func (c Code) String() string { return names()[c] }

// In reports whether c is one of the codes.
func (c Code) In(codes ...Code) bool { return slices.Contains(codes, c) }
