package check

import (
	"github.com/warpglass/warpglass/ptx/internal/diag"
	"github.com/warpglass/warpglass/ptx/internal/source"
	"github.com/warpglass/warpglass/ptx/internal/syntax"
)

func read(text string) ([]*syntax.Module, *source.Text, *diag.List) {
	plain, list := source.Plain(text), &diag.List{}
	modules := syntax.Parse(plain, list)
	for _, m := range modules {
		Module(m, list)
	}
	return modules, plain, list
}

func errorsByLine(text string) map[int]string {
	_, plain, list := read(text)
	lines := map[int]string{}
	for _, d := range list.Items {
		if d.Severity == diag.Error {
			lines[plain.Line(d.Span.Start)] += d.Message
		}
	}
	return lines
}
