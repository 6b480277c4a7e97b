// Package highlight colours PTX and CUDA C++ through chroma, so that the editor, the graph, lessons
// and reports share one set of token classes and styles.
package highlight

import "github.com/alecthomas/chroma/v2"

// Language names a lexer. Any other value leaves text plain.
type Language string

// The languages.
const (
	PTX  Language = "ptx"
	CUDA Language = "cuda"
)

// scanner presents a plain scanner to chroma, whose rule lexers are some 200 times slower and add
// a quarter of a megabyte to the page.
type scanner struct {
	name string
	scan func(text string) []chroma.Token
}

func (s scanner) Config() *chroma.Config { return &chroma.Config{Name: s.name} }

func (s scanner) Tokenise(_ *chroma.TokeniseOptions, text string) (chroma.Iterator, error) {
	return chroma.Literator(s.scan(text)...), nil
}

func (s scanner) SetRegistry(*chroma.LexerRegistry) chroma.Lexer { return s }
func (s scanner) SetAnalyser(func(string) float32) chroma.Lexer  { return s }
func (scanner) AnalyseText(string) float32                       { return 0 }

// Lexer returns a language's lexer, or nil.
func Lexer(language Language) chroma.Lexer {
	switch language {
	case PTX:
		return scanner{"PTX", scanPTX}
	case CUDA:
		return scanner{"CUDA", scanCUDA}
	}
	return nil
}
