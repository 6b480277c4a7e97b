package course

import (
	"bytes"
	"html"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// formula is TeX between dollar signs. It reaches the page as text, which the page typesets.
type formula struct {
	ast.BaseInline
	tex       string
	displayed bool
}

var kindFormula = ast.NewNodeKind("Formula")

func (*formula) Kind() ast.NodeKind          { return kindFormula }
func (f *formula) Dump([]byte) *ast.NodeDump { return ast.NewNodeDump(f, nil) }

type formulaParser struct{}

func (formulaParser) Trigger() []byte { return []byte("$") }

// Parse takes $…$ as Pandoc does, with no space just inside and no digit just after, so that prices and labels such as
// $L__BB0_1 stay text. $$…$$ has no such rules. Both may run over lines, within a paragraph.
func (formulaParser) Parse(_ ast.Node, reader text.Reader, _ parser.Context) ast.Node {
	line, _ := reader.PeekLine()
	mark := []byte("$")
	if bytes.HasPrefix(line, []byte("$$")) {
		mark = []byte("$$")
	} else if len(line) < 2 || util.IsSpace(line[1]) {
		return nil
	}
	reader.Advance(len(mark))
	var tex []byte
	for line, _ = reader.PeekLine(); line != nil; line, _ = reader.PeekLine() {
		end := nextDollar(line)
		if end < 0 {
			tex = append(tex, line...)
			reader.AdvanceLine()
			continue
		}
		tex = append(tex, line[:end]...)
		after, closes := bytes.CutPrefix(line[end:], mark)
		loose := len(tex) == 0 || len(mark) == 1 && (util.IsSpace(tex[len(tex)-1]) || len(after) > 0 && util.IsNumeric(after[0]))
		if !closes || loose || bytes.Count(tex, []byte("`"))%2 == 1 {
			return nil
		}
		reader.Advance(end + len(mark))
		f := &formula{tex: strings.Trim(string(tex), "`"), displayed: len(mark) == 2}
		f.Init(f)
		return f
	}
	return nil
}

// nextDollar passes over those that are escaped.
func nextDollar(line []byte) int {
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '$':
			return i
		case '\\':
			i++
		}
	}
	return -1
}

var escapedBraces = strings.NewReplacer(`\\`, "", `\{`, "", `\}`, "")

func bracesMatch(tex string) bool {
	plain := escapedBraces.Replace(tex)
	return strings.Count(plain, "{") == strings.Count(plain, "}")
}

func (f *formula) html() string {
	class := "lessons-formula"
	if f.displayed {
		class += " lessons-displayed"
	}
	return `<span class="` + class + `">` + html.EscapeString(strings.TrimSpace(f.tex)) + "</span>"
}
