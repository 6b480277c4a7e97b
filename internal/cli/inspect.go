package cli

import (
	"fmt"

	"github.com/warpglass/warpglass/ptx"
)

func init() {
	command[inspectCommand]("inspect", "Say what a file is; list its kernels, variables and mistakes.")
}

type inspectCommand struct {
	File string `arg:"" help:"PTX in any wrapping, or - for standard input."`
	JSON bool   `help:"Print one JSON document."`
}

func (*inspectCommand) Help() string {
	return "Examples:\n\n\twarpglass inspect kernel.ptx\n\tcuobjdump -ptx app | warpglass inspect - --json"
}

func (c *inspectCommand) Run(e *env) error {
	document, err := e.open(c.File)
	if err != nil {
		return err
	}
	outline := document.Outline()
	if c.JSON {
		err = e.printJSON(outline)
	} else {
		c.print(e, outline)
		e.printf("%s", describeDiagnostics(c.File, document, outline.Diagnostics))
	}
	if err == nil && (hasErrors(outline.Diagnostics) || outline.Kind == "unknown") {
		return errFailed
	}
	return err
}

func (c *inspectCommand) print(e *env, outline ptx.Outline) {
	switch name := displayName(c.File); outline.Kind {
	case "ptx":
		e.printf("%s: PTX, %s\n", name, plural(len(outline.Modules), "module"))
	case "log":
		e.printf("%s: a build log; \"warpglass log\" reads it\n", name)
	case "cuda":
		e.printf("%s: CUDA source; make PTX from it with \"nvcc --ptx -x cu -arch=sm_80 -lineinfo FILE\"\n", name)
	default:
		e.printf("%s: %s\n", name, outline.Advice)
	}
	for _, note := range outline.SetAside {
		e.printf("  %s\n", note)
	}
	for i, module := range outline.Modules {
		e.printf("\nModule %d: PTX %s for %s\n", i+1, module.Version, module.Target)
		e.printTable(functionRows(module))
		e.printTable(variableRows(module))
	}
	if len(outline.Diagnostics) > 0 {
		e.printf("\n")
	}
}

func functionRows(module ptx.Module) []string {
	if len(module.Functions) == 0 {
		return nil
	}
	rows := []string{"  line\tkind\tinstructions\tblocks\tloops\tname"}
	for _, f := range module.Functions {
		kind := "function"
		if f.Entry {
			kind = "kernel"
		}
		rows = append(rows, fmt.Sprintf("  %d\t%s\t%d\t%d\t%d\t%s", f.Line, kind, f.Instructions, f.Blocks, f.Loops, f.Demangled))
	}
	return rows
}

func variableRows(module ptx.Module) []string {
	if len(module.Variables) == 0 {
		return nil
	}
	rows := []string{"", "  line\tspace\ttype\tname"}
	for _, v := range module.Variables {
		rows = append(rows, fmt.Sprintf("  %d\t%s\t%s\t%s", v.Line, v.Space, v.Type, v.Demangled))
	}
	return rows
}
