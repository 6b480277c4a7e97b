// Package dynlib calls C libraries that are loaded at run time, without cgo.
package dynlib

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
)

// Library is a loaded shared library. It is never unloaded.
type Library struct {
	name   string
	handle uintptr
}

// Open loads a library by path, or by name from where the system looks.
func Open(name string) (*Library, error) {
	handle, err := open(name)
	if err != nil {
		return nil, err
	}
	return &Library{name, handle}, nil
}

// Bind fills each function field of the struct that table points to from the symbol that the field's
// `c` tag names. A field tagged `c:"name,optional"` stays nil if the library lacks the symbol.
func (l *Library) Bind(table any) error {
	for field, value := range reflect.ValueOf(table).Elem().Fields() {
		name, optional := strings.CutSuffix(field.Tag.Get("c"), ",optional")
		if err := bind(value.Addr().Interface(), l.handle, name); err != nil && !optional {
			return fmt.Errorf("%s has no %s", l.name, name)
		}
	}
	return nil
}

// String returns the text of a buffer that C code filled, up to its first NUL.
func String(buffer []byte) string {
	text, _, _ := bytes.Cut(buffer, []byte{0})
	return string(text)
}
