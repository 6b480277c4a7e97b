package cli

import (
	"github.com/warpglass/warpglass/ptx/internal/explain/annotate"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/view/svg"
)

func init() {
	command[graphCommand]("graph", "Draw a function's control-flow graph as SVG.")
}

type graphCommand struct {
	File   string     `arg:"" help:"PTX in any wrapping, or - for standard input."`
	Kernel string     `short:"k" placeholder:"NAME" help:"The kernel or function, mangled or not. The default is the first kernel."`
	Module int        `placeholder:"N" help:"Look only in the Nth module of the file."`
	Detail svg.Detail `enum:"full,short,outline" default:"full" help:"How much code to show: full, short (long blocks and idioms folded) or outline."`
	annotationFlags
	JSON bool `help:"Print the blocks, edges and loops as one JSON document instead."`
}

func (*graphCommand) Help() string {
	return "Examples:\n\n\twarpglass graph kernel.ptx > kernel.svg\n\twarpglass graph app.ptx --kernel reduce --detail outline > reduce.svg"
}

func (c *graphCommand) Run(e *env) error {
	document, err := e.open(c.File)
	if err != nil {
		return err
	}
	broken, ref := e.warnIfBroken(c.File, document), reading.Ref{Module: c.Module, Name: c.Kernel}
	if _, err = chooseFunctions(c.File, document, ref); err != nil {
		return err
	}
	options, err := c.options(document, ref)
	if err != nil {
		return err
	}
	graph, err := annotate.Graph(document, ref, options)
	if err != nil {
		return err
	}
	if c.JSON {
		err = e.printJSON(graph)
	} else {
		_, err = e.stdout.WriteString(svg.New(graph, svg.Options{Detail: c.Detail}).Document(false))
	}
	if err == nil && broken {
		return errFailed
	}
	return err
}
