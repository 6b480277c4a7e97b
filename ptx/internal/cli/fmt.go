package cli

import (
	"errors"
	"fmt"

	"github.com/warpglass/warpglass/internal/wholefile"
)

func init() {
	command[fmtCommand]("fmt", "Print PTX without its wrapping, clean and aligned.")
}

type fmtCommand struct {
	File  string `arg:"" help:"PTX in any wrapping, or - for standard input."`
	Write bool   `short:"w" help:"Rewrite the file instead. One with errors, or with other text around its PTX, is left alone."`
}

func (*fmtCommand) Help() string {
	return "Examples:\n\n\twarpglass fmt -w kernel.ptx\n\twarpglass fmt question.md > kernel.ptx\n\tcuobjdump -ptx app | warpglass fmt -"
}

func (c *fmtCommand) Run(e *env) error {
	if c.Write && c.File == "-" {
		return errors.New("--write needs a file, not standard input")
	}
	document, err := e.open(c.File)
	if err != nil {
		return err
	}
	formatted, err := document.Format()
	if err != nil {
		return failed(fmt.Errorf("%s: %w", displayName(c.File), err))
	}
	if !c.Write {
		e.printf("%s", formatted)
	}
	if diagnostics := document.Messages(); hasErrors(diagnostics) {
		e.warnf("%s", describeDiagnostics(c.File, document, diagnostics))
		return errFailed
	}
	switch {
	case !c.Write || formatted == document.Source.Given:
		return nil
	case document.Source.Clean != document.Source.Given:
		return failed(fmt.Errorf("%s holds more than PTX, which --write would lose; redirect the output to a new file instead", c.File))
	}
	return wholefile.Write(c.File, []byte(formatted))
}
