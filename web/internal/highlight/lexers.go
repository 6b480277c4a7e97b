// Package highlight colours PTX and CUDA C++ through chroma, so that the editor, the graph, lessons
// and reports share one set of token classes and styles.
package highlight

import (
	"github.com/alecthomas/chroma/v2"

	"github.com/warpglass/warpglass/ptx"
)

// Language names a lexer. Any other value leaves text plain.
type Language string

// The languages.
const (
	PTX  Language = "ptx"
	CUDA Language = "cuda"
)

var ptxTokenTypes = [...]chroma.TokenType{
	ptx.TokenPlain:           chroma.Text,
	ptx.TokenComment:         chroma.Comment,
	ptx.TokenDirective:       chroma.KeywordDeclaration,
	ptx.TokenOpcode:          chroma.Keyword,
	ptx.TokenModifier:        chroma.KeywordPseudo,
	ptx.TokenType:            chroma.KeywordType,
	ptx.TokenSpace:           chroma.KeywordNamespace,
	ptx.TokenRegister:        chroma.NameVariable,
	ptx.TokenSpecialRegister: chroma.NameBuiltin,
	ptx.TokenLabel:           chroma.NameLabel,
	ptx.TokenName:            chroma.NameFunction,
	ptx.TokenNumber:          chroma.LiteralNumber,
	ptx.TokenString:          chroma.LiteralString,
}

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

func scanPTX(text string) (tokens []chroma.Token) {
	for class, piece := range ptx.Tokens(text) {
		tokens = append(tokens, chroma.Token{Type: ptxTokenTypes[class], Value: piece})
	}
	return tokens
}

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
