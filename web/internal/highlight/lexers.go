// Package highlight colours PTX and CUDA C++ through chroma, so that the editor, the graph, lessons
// and reports share one set of token classes and styles.
package highlight

import (
	"sync"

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

// ptxLexer presents the engine's scanner to chroma, whose rule lexers are some 200 times slower.
type ptxLexer struct{}

func (ptxLexer) Config() *chroma.Config {
	return &chroma.Config{Name: "PTX", Aliases: []string{"ptx"}, Filenames: []string{"*.ptx"}}
}

func (ptxLexer) Tokenise(_ *chroma.TokeniseOptions, text string) (chroma.Iterator, error) {
	var tokens []chroma.Token
	for class, piece := range ptx.Tokens(text) {
		tokens = append(tokens, chroma.Token{Type: ptxTokenTypes[class], Value: piece})
	}
	return chroma.Literator(tokens...), nil
}

func (l ptxLexer) SetRegistry(*chroma.LexerRegistry) chroma.Lexer { return l }
func (l ptxLexer) SetAnalyser(func(string) float32) chroma.Lexer  { return l }
func (ptxLexer) AnalyseText(string) float32                       { return 0 }

var cudaLexer = sync.OnceValue(func() chroma.Lexer {
	rule := func(pattern string, t chroma.TokenType) chroma.Rule { return chroma.Rule{Pattern: pattern, Type: t} }
	return chroma.MustNewLexer(&chroma.Config{Name: "CUDA", Aliases: []string{"cuda"}}, func() chroma.Rules {
		return chroma.Rules{"root": {
			rule(`\s+`, chroma.Text),
			rule(`//[^\n]*|/\*[\s\S]*?(\*/|\z)`, chroma.Comment),
			rule(`#[ \t]*include[^\n]*|#[ \t]*\w+`, chroma.KeywordDeclaration),
			rule(`"(\\.|[^"\\\n])*"?|'(\\.|[^'\\\n])+'`, chroma.LiteralString),
			rule(`\.?\d([eE][+-]|[\w.'])*`, chroma.LiteralNumber),
			rule(`__[a-z_]+__\b`, chroma.KeywordNamespace),
			rule(`(threadIdx|blockIdx|blockDim|gridDim|warpSize|__CUDA_ARCH__)\b`, chroma.NameBuiltin),
			rule(`(u?(char|short|int|long|longlong)[1-4]?|(float|double|half)[1-4]?|__half2?|void|bool|unsigned|signed|auto|dim3|size_t|u?int\d+_t)\b`, chroma.KeywordType),
			rule(`(if|else|for|while|do|switch|case|default|break|continue|return|goto|struct|class|union|enum|template|typename|typedef|using|`+
				`namespace|const|constexpr|volatile|static|extern|inline|virtual|operator|public|private|protected|sizeof|new|delete|asm|`+
				`true|false|nullptr|this|\w+_cast)\b`, chroma.Keyword),
			rule(`\w+(?=\s*\()`, chroma.NameFunction),
			rule(`\w+|[\s\S]`, chroma.Text),
		}}
	})
})

// Lexer returns a language's lexer, or nil.
func Lexer(language Language) chroma.Lexer {
	switch language {
	case PTX:
		return ptxLexer{}
	case CUDA:
		return cudaLexer()
	}
	return nil
}
