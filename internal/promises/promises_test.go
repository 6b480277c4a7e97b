// Package promises holds released interfaces to their word. The public packages alias internal types,
// so a rename deep inside could otherwise break other people's programs unnoticed.
package promises

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/warpglass/warpglass/"

var update = flag.Bool("update", false, "add what is new to the record")

func TestGoAndJSONInterfacesAreKept(t *testing.T) {
	exported := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		file, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(file)))
	})
	s := surface{lines: map[string]bool{}, seen: map[*types.Named]bool{}}
	for _, path := range []string{"ptx", "ptx/gpu", "web"} {
		pkg, err := exported.Import(module + path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if name != "VetForLesson" { // no other module can name its argument's type
				s.addObject(pkg.Name(), pkg.Scope().Lookup(name))
			}
		}
	}
	compare(t, "testdata/go.txt", s.lines)
}

// compare fails on a recorded line that is gone, even with -update, and on a new one that is not recorded.
func compare(t *testing.T, file string, lines map[string]bool) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	added := maps.Clone(lines)
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); !lines[line] {
			t.Errorf("released, but now gone or changed: %s", line)
		}
		delete(added, line)
	}
	if *update && !t.Failed() {
		if err := os.WriteFile(file, []byte(strings.Join(slices.Sorted(maps.Keys(lines)), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for line := range added {
		t.Errorf("new; if it is meant to stay, record it with -update: %s", line)
	}
}

// surface collects one line for each name, field and method that another module can reach.
type surface struct {
	lines map[string]bool
	seen  map[*types.Named]bool
}

func (s surface) addObject(owner string, object types.Object) {
	if !object.Exported() {
		return
	}
	description := spell(types.Unalias(object.Type()))
	if constant, ok := object.(*types.Const); ok {
		description += " = " + constant.Val().String()
	}
	s.lines[fmt.Sprintf("%s.%s %s", owner, object.Name(), description)] = true
	s.follow(owner+"."+object.Name(), object.Type())
}

func (s surface) follow(owner string, t types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if s.seen[t] || t.Obj().Pkg() == nil || !strings.HasPrefix(t.Obj().Pkg().Path(), module) {
			return
		}
		s.seen[t] = true
		for method := range t.Methods() {
			s.addObject(spell(t), method)
		}
		s.follow(spell(t), t.Underlying())
	case *types.Struct:
		for i := range t.NumFields() {
			if field := t.Field(i); field.Exported() || field.Embedded() {
				json, _, _ := strings.Cut(reflect.StructTag(t.Tag(i)).Get("json"), ",")
				s.lines[fmt.Sprintf("%s.%s %s json:%s", owner, field.Name(), spell(field.Type()), json)] = true
				s.follow(owner+"."+field.Name(), field.Type())
			}
		}
	case *types.Signature:
		for _, v := range slices.Concat(slices.Collect(t.Params().Variables()), slices.Collect(t.Results().Variables())) {
			s.follow(owner, v.Type())
		}
	case interface{ Elem() types.Type }:
		s.follow(owner, t.Elem())
	}
}

var parameterName = regexp.MustCompile(`(\(|, )\w+ `)

// spell leaves out parameters' names, which no caller depends on.
func spell(t types.Type) string {
	return parameterName.ReplaceAllString(types.TypeString(t, (*types.Package).Name), "$1")
}
