// Command maketypes prints TypeScript declarations of what the page asks of Go, and of the answers.
// It reads Go's source, so the programs that answer carry nothing for it.
package main

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	d := declarations{}
	d.addCalls(load("./ptx/internal/page"), filled)
	d.addCalls(load("./ptx/internal/page/views"), filled)
	d.addCalls(load("./ptx/internal/cli/server"), asSent)
	d.typeOf(load("./ptx/internal/view/course").Scope().Lookup("Course").Type(), filled)
	fmt.Print(d)
}

type checkedPackage struct {
	*types.Package
	files []*ast.File
	info  *types.Info
}

// load checks one package's source against the compiled form of its imports.
func load(dir string) checkedPackage {
	list := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}}\t{{.Export}}\t{{join .GoFiles \"\\t\"}}", dir)
	list.Stderr = os.Stderr
	positions, exports, row := token.NewFileSet(), map[string]string{}, []string{}
	compiled := importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for line := range strings.Lines(string(must(list.Output()))) {
		row = strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		exports[row[0]] = row[1]
		must(compiled.Import(row[0])) // a package that is only reached through another would lack its constants
	}
	p := checkedPackage{info: &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{}}}
	for _, name := range row[2:] { // the package itself comes last
		p.files = append(p.files, must(parser.ParseFile(positions, filepath.Join(dir, name), nil, 0)))
	}
	config := types.Config{Importer: compiled}
	p.Package = must(config.Check(row[0], positions, p.files, p.info))
	return p
}

// addCalls declares a package's Calls: one for each f[In, Out](..., "name", ...), as rpc.Handle is.
func (d declarations) addCalls(p checkedPackage, nulls nullRule) {
	calls := ""
	for _, file := range p.files {
		for node := range ast.Preorder(file) {
			call, ok := node.(*ast.CallExpr)
			if !ok {
				continue
			}
			function, _ := call.Fun.(*ast.Ident)
			if qualified, ok := call.Fun.(*ast.SelectorExpr); ok {
				function = qualified.Sel
			}
			instance := p.info.Instances[function]
			if instance.TypeArgs.Len() != 2 {
				continue
			}
			for i, argument := range call.Args {
				name := p.info.Types[argument].Value
				if name != nil && instance.Type.(*types.Signature).Params().At(i).Name() == "name" {
					in, out := instance.TypeArgs.At(0), instance.TypeArgs.At(1)
					calls += fmt.Sprintf("    %q: [%s, %s%s];\n", constant.StringVal(name), d.typeOf(in, nulls), d.typeOf(out, nulls), orNull(out))
				}
			}
		}
	}
	d[declared{p.Name(), "Calls"}] = "{\n" + calls + "  }"
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
