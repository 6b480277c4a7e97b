package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/explain/flowchart"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/text/names"
)

const none = -1

// statement is an instruction, or a label that something jumps to.
type statement struct {
	line      int
	text, key string
	// refersTo holds, for each register read, the statement that last wrote it in the text, and for each
	// label that statement; or none.
	refersTo []int
}

func statementsOf(document *reading.Document, module *syntax.Module, fn *syntax.Function) []statement {
	flow := document.Graph(fn)
	blocks := flowchart.Describe(document.Source, flow).Blocks
	starts := make([]int, len(blocks)+1)
	for k, block := range blocks {
		if starts[k+1] = starts[k] + len(block.Code); block.Label != "" {
			starts[k+1]++
		}
	}
	infos, writers := isa.DescribeAll(module), slices.Repeat([]int{none}, len(fn.Registers))
	blanker := blanker{fn: fn, symbols: map[string]string{}}
	var statements []statement
	for k, block := range blocks {
		if block.Label != "" {
			statements = append(statements, statement{line: block.FirstLine, text: block.Label + ":", key: ":"})
		}
		for at, line := range block.Code {
			in := &fn.Code[int(flow.Blocks[k].End)-len(block.Code)+at]
			s := statement{line: line.Line, text: line.Text, key: blanker.instruction(in)}
			infos[in.ID].EachRegister(in, func(o *syntax.Operand, access isa.Access) {
				if access&isa.Read != 0 {
					s.refersTo = append(s.refersTo, writers[o.Reg])
				}
			})
			infos[in.ID].EachRegister(in, func(o *syntax.Operand, access isa.Access) {
				if access&isa.Write != 0 {
					writers[o.Reg] = len(statements)
				}
			})
			if at == len(block.Code)-1 && (in.Op == "bra" || in.Op == "brx") {
				for _, e := range flow.Blocks[k].Succs {
					s.refersTo = append(s.refersTo, starts[e.To])
				}
			}
			statements = append(statements, s)
		}
	}
	return statements
}

// blanker writes an instruction without the names that change from one compilation to the next.
type blanker struct {
	fn      *syntax.Function
	symbols map[string]string
}

func (b blanker) instruction(in *syntax.Instruction) string {
	var key strings.Builder
	key.WriteString(in.Text)
	write := func(o *syntax.Operand) {
		fmt.Fprint(&key, " ", o.Kind, o.Not, o.Minus, o.Value, len(o.Items), o.Selector, b.name(o))
	}
	if in.Guard != nil {
		write(in.Guard)
	}
	for k := range in.Operands {
		in.Operands[k].Walk(write)
	}
	return key.String()
}

func (b blanker) name(o *syntax.Operand) string {
	if o.UsesRegister() || o.Kind == syntax.LabelRef {
		return ""
	}
	if _, known := b.symbols[o.Name]; !known {
		b.symbols[o.Name] = b.symbol(o)
	}
	return b.symbols[o.Name]
}

// symbol drops the function's name from those of its parameters and variables, and the number from its stack.
func (b blanker) symbol(o *syntax.Operand) string {
	if at := slices.Index(b.fn.Params, o.Var); at >= 0 {
		return fmt.Sprint("parameter ", at)
	}
	if strings.HasPrefix(o.Name, "__local_depot") {
		return "stack"
	}
	if full := names.Full(o.Name); strings.HasPrefix(o.Name, "_ZZ") {
		return full[strings.LastIndex(full, ":")+1:]
	}
	return o.Name
}
