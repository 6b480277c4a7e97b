package course

import (
	"bytes"
	"io"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"github.com/warpglass/warpglass/internal/lazy"
	"github.com/warpglass/warpglass/ptx/internal/view/highlight"
)

// newParser has none for HTML, so that markup is shown as it was typed rather than dropped.
func newParser(version int) parser.Parser {
	inlines := []parser.InlineParser{parser.NewCodeSpanParser(), parser.NewLinkParser(), parser.NewAutoLinkParser(), parser.NewEmphasisParser()}
	if version >= 2 {
		inlines = append(inlines, formulaParser{})
	}
	blocks := []parser.BlockParser{
		parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(), parser.NewCodeBlockParser(),
		parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(), parser.NewBlockquoteParser(), parser.NewParagraphParser(),
	}
	return parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(inOrder(blocks)...), parser.WithInlineParsers(inOrder(inlines)...),
		parser.WithParagraphTransformers(util.Prioritized(parser.LinkReferenceParagraphTransformer, 100)),
		parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser()))
}

func inOrder[T any](parsers []T) (prioritized []util.PrioritizedValue[T]) {
	for i, p := range parsers {
		prioritized = append(prioritized, util.Prioritized(p, 100*(i+1)))
	}
	return prioritized
}

// newRenderer aligns cells by attribute, because the page allows no inline style.
func newRenderer(version int) html.Renderer {
	tables := extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))
	return html.New(html.WithExtensions(tables, extension.NewStrikethroughHTMLRenderer()),
		html.WithNodeRenderer(kindFormula, writing(func(n ast.Node, _ []byte) string { return n.(*formula).html() })),
		replacing(ast.KindImage, pictureHTML),
		replacing(ast.KindCodeBlock, func(n ast.Node, source []byte) string {
			language, code := languageOf(n, source), n.(*ast.CodeBlock).Value.Str(source)
			if version >= 2 && language == "math" {
				return "<p>" + (&formula{tex: code, displayed: true}).html() + "</p>\n"
			}
			return "<pre><code>" + highlight.HTML(languages[language], code) + "</code></pre>\n"
		}))
}

// writing renders a node, with all that it holds, as the markup that a function gives.
func writing(markup func(n ast.Node, source []byte) string) html.NodeRenderer {
	return html.NodeRendererFunc(func(w io.Writer, source []byte, n ast.Node, entering bool, _ renderer.Context) (_ ast.WalkStatus, err error) {
		if entering {
			_, err = io.WriteString(w, markup(n, source))
		}
		return ast.WalkSkipChildren, err
	})
}

func replacing(kind ast.NodeKind, markup func(n ast.Node, source []byte) string) html.Option {
	return html.WithNodeRendererDecorator(kind, func(html.NodeRenderer) html.NodeRenderer { return writing(markup) })
}

var languages = map[string]highlight.Language{"ptx": highlight.PTX, "cuda": highlight.CUDA, "cu": highlight.CUDA, "cpp": highlight.CUDA, "c++": highlight.CUDA, "c": highlight.CUDA}

func languageOf(n ast.Node, source []byte) (language string) {
	if block, ok := n.(*ast.CodeBlock); ok {
		language, _ = block.Language(source)
	}
	return strings.ToLower(language)
}

// reader compiles one lesson.
type reader struct {
	*folder
	name    string
	version int
	lesson  *Lesson
}

// passage is Markdown that starts at some line of a lesson.
type passage struct {
	*reader
	renderer  html.Renderer
	source    []byte
	root      ast.Node
	firstLine int
}

func (r *reader) parse(source string, firstLine int) *passage {
	return &passage{r, newRenderer(r.version), []byte(source), newParser(r.version).Parse([]byte(source)), firstLine}
}

func (p *passage) lineOf(n ast.Node) int {
	for n.Pos() < 0 && n.Parent() != nil {
		n = n.Parent()
	}
	return p.firstLine + bytes.Count(p.source[:max(n.Pos(), 0)], []byte("\n"))
}

// stiffMarker is a heading's or a list's mark before a non-breaking space, which some keyboards type there.
var stiffMarker = lazy.Regexp(`(?m)^(#+|[-*+]|\d+\.)\x{a0}`)

func (r *reader) body(source string) {
	p := r.parse(stiffMarker().ReplaceAllString(source, "$1 "), 1)
	p.nameHeadings()
	var prose strings.Builder
	endProse := func() {
		if prose.Len() > 0 {
			r.lesson.Parts = append(r.lesson.Parts, Part{HTML: prose.String()})
		}
		prose.Reset()
	}
	for n := p.root.FirstChild(); n != nil; n = n.NextSibling() {
		kind := languageOf(n, p.source)
		if heading, ok := n.(*ast.Heading); ok && heading.Level == 1 && r.lesson.Title == "" {
			r.lesson.Title = p.plainText(n)
		} else if cardFields[kind] != nil {
			endProse()
			r.addCard(kind, strings.Split(n.(*ast.CodeBlock).Value.Str(p.source), "\n"), p.lineOf(n))
		} else {
			prose.WriteString(p.render(n))
		}
	}
	endProse()
	if r.lesson.Title == "" {
		r.failf(r.name, 1, `the lesson has no title; start it with a line such as "# Divergence"`)
	}
}

func (p *passage) plainText(n ast.Node) string {
	var out strings.Builder
	_ = ast.Walk(n, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Text:
			out.WriteString(n.Value.Str(p.source))
		case *ast.CodeSpan:
			out.WriteString(n.Value.Str(p.source))
		case *formula:
			out.WriteString(n.tex)
		}
		return ast.WalkContinue, nil
	})
	return text.NewSingleLineValueFromString(out.String(), text.NewDecoder()).Value(nil)
}

func (p *passage) render(n ast.Node) string {
	_ = ast.Walk(n, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			p.adapt(n)
		}
		return ast.WalkContinue, nil
	})
	var out strings.Builder
	_ = p.renderer.Render(&out, p.source, n) // a Builder takes any write
	return out.String()
}

// adapt fits a node to the page, where the lesson's title is a heading of the second level.
func (p *passage) adapt(n ast.Node) {
	switch n := n.(type) {
	case *ast.Heading:
		n.Level = min(max(n.Level+1, 3), 6)
	case *ast.Link:
		p.resolveLink(n)
	case *ast.Image:
		p.embedImage(n)
	case *formula:
		if !bracesMatch(n.tex) {
			p.failf(p.name, p.lineOf(n), "the braces of this formula do not match: %s", n.tex)
		}
	case *ast.CodeBlock:
		if kind := languageOf(n, p.source); cardFields[kind] != nil {
			p.failf(p.name, p.lineOf(n), "a %s block must stand by itself, not in a list, a quotation or another block", kind)
		} else if n.CodeBlockKind == ast.CodeBlockKindFenced && looksLikeCard(strings.Split(n.Value.Str(p.source), "\n")) {
			p.failf(p.name, p.lineOf(n), `this block has a kernel's or an exercise's fields, so mark it "kernel" or "exercise", not %q`, kind)
		}
	}
}
