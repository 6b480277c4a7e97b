package main

import (
	"cmp"
	"fmt"
	"go/types"
	"log"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A nullRule says what becomes of a null inside an answer.
type nullRule bool

const (
	asSent nullRule = false
	filled nullRule = true // the page makes it an empty list, so it must never stand for a pointer
)

type declared struct{ module, name string }

// declarations holds the TypeScript of named types. Go's debug.State is State in the module "go/debug".
type declarations map[declared]string

func (d declarations) String() string {
	text := "// Generated from the Go source by \"make types\".\n"
	byName := func(a, b declared) int { return cmp.Or(cmp.Compare(a.module, b.module), cmp.Compare(a.name, b.name)) }
	for _, key := range slices.SortedFunc(maps.Keys(d), byName) {
		text += fmt.Sprintf("declare module \"go/%s\" {\n  type %s = %s;\n}\n", key.module, key.name, d[key])
	}
	return text
}

// typeOf describes the JSON of a value that is not nil.
func (d declarations) typeOf(t types.Type, nulls nullRule) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return d.named(t, nulls)
	case *types.Basic:
		return map[types.BasicInfo]string{types.IsBoolean: "boolean", types.IsString: "string", 0: "number"}[t.Info()&(types.IsBoolean|types.IsString)]
	case *types.Pointer:
		return d.typeOf(t.Elem(), nulls)
	case *types.Slice:
		if types.Identical(t.Elem(), types.Typ[types.Byte]) {
			return "string" // base64
		}
		return "(" + d.inner(t.Elem(), nulls) + ")[]"
	case *types.Array:
		return "[" + strings.Repeat(d.inner(t.Elem(), nulls)+", ", int(t.Len())) + "]"
	case *types.Map:
		record := fmt.Sprintf("Record<%s, %s>", d.typeOf(t.Key(), nulls), d.inner(t.Elem(), nulls))
		if _, named := t.Key().(*types.Named); named {
			return "Partial<" + record + ">"
		}
		return record
	case *types.Struct:
		return "{ " + strings.Join(d.fields(t, nulls, map[string]bool{}), " ") + " }"
	}
	return "unknown"
}

func (d declarations) named(t *types.Named, nulls nullRule) string {
	from, name := t.Obj().Pkg(), t.Obj().Name()
	if from.Name() == "rpc" && name == "Bytes" {
		return "Uint8Array<ArrayBuffer>"
	}
	if methods := types.NewMethodSet(types.NewPointer(t)); methods.Lookup(nil, "MarshalJSON") != nil || methods.Lookup(nil, "MarshalText") != nil {
		return "unknown"
	}
	key := declared{from.Name(), strings.ToUpper(name[:1]) + name[1:]}
	if _, begun := d[key]; !begun {
		d[key] = "" // a type may refer to itself
		d[key] = cmp.Or(stringConstants(t), d.typeOf(t.Underlying(), nulls))
	}
	return fmt.Sprintf("import(\"go/%s\").%s", key.module, key.name)
}

// stringConstants is the union of a named string type's exported constants, if it has any.
func stringConstants(t *types.Named) string {
	var values []string
	scope := t.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		c, ok := scope.Lookup(name).(*types.Const)
		if ok && c.Type() == t && t.Underlying() == types.Typ[types.String] {
			values = append(values, c.Val().ExactString())
		}
	}
	return strings.Join(values, " | ")
}

// fields lists a struct's fields, then those of embedded structs whose names are not yet taken.
func (d declarations) fields(t *types.Struct, nulls nullRule, taken map[string]bool) (list []string) {
	var embedded []*types.Struct
	for i := range t.NumFields() {
		field, held := t.Field(i), t.Field(i).Type()
		tag, options, _ := strings.Cut(reflect.StructTag(t.Tag(i)).Get("json"), ",")
		if pointer, ok := held.(*types.Pointer); ok {
			held = pointer.Elem()
		}
		name := cmp.Or(tag, field.Name())
		switch inner, isStruct := held.Underlying().(*types.Struct); {
		case field.Embedded() && isStruct && tag == "":
			embedded = append(embedded, inner)
			continue
		case !field.Exported() || tag == "-" || taken[name]:
		case strings.Contains(options, "string"):
			list = append(list, fmt.Sprintf("%q: string%s;", name, orNull(field.Type())))
		case strings.Contains(options, "omit"):
			list = append(list, fmt.Sprintf("%q?: %s;", name, d.typeOf(held, nulls)))
		case nulls == filled && held != field.Type():
			log.Fatalf("a nil in %s would reach the page as an empty list: tag it omitempty", field)
		default:
			list = append(list, fmt.Sprintf("%q: %s;", name, d.inner(field.Type(), nulls)))
		}
		taken[name] = true
	}
	for _, inner := range embedded {
		list = append(list, d.fields(inner, nulls, taken)...)
	}
	return list
}

// inner describes a field or an element that is sent even if it is nil.
func (d declarations) inner(t types.Type, nulls nullRule) string {
	if nulls == asSent {
		return d.typeOf(t, nulls) + orNull(t)
	}
	return d.typeOf(t, nulls)
}

func orNull(t types.Type) string {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map:
		if !strings.HasSuffix(t.String(), "/rpc.Bytes") {
			return " | null"
		}
	}
	return ""
}
