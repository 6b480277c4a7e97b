package highlight

import (
	"regexp"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
)

type cudaRule struct {
	pattern *regexp.Regexp
	token   chroma.TokenType
}

// cudaRules are tried in order at the start of each token. The last matches anything.
var cudaRules = sync.OnceValue(func() []cudaRule {
	rule := func(pattern string, token chroma.TokenType) cudaRule {
		return cudaRule{regexp.MustCompile(`^(?:` + pattern + `)`), token}
	}
	return []cudaRule{
		rule(`\s+`, chroma.Text),
		rule(`//.*|(?s)/\*.*?(\*/|$)`, chroma.Comment),
		rule(`#[ \t]*include.*|#[ \t]*\w+`, chroma.KeywordDeclaration),
		rule(`"(\\.|[^"\\\n])*"?|'(\\.|[^'\\\n]){1,8}'`, chroma.LiteralString),
		rule(`\.?\d([eE][+-]|[\w.'])*`, chroma.LiteralNumber),
		rule(`__[a-z_]+__\b`, chroma.KeywordNamespace),
		rule(`(threadIdx|blockIdx|blockDim|gridDim|warpSize|__CUDA_ARCH__)\b`, chroma.NameBuiltin),
		rule(`(u?(char|short|int|long|longlong)[1-4]?|(float|double|half)[1-4]?|__half2?|void|bool|unsigned|signed|auto|dim3|size_t|u?int\d+_t)\b`, chroma.KeywordType),
		rule(`(if|else|for|while|do|switch|case|default|break|continue|return|goto|struct|class|union|enum|template|typename|typedef|using|`+
			`namespace|const|constexpr|volatile|static|extern|inline|virtual|operator|public|private|protected|sizeof|new|delete|asm|`+
			`true|false|nullptr|this|\w+_cast)\b`, chroma.Keyword),
		rule(`\w+`, chroma.Name),
		rule(`(?s).`, chroma.Text),
	}
})

func scanCUDA(text string) (tokens []chroma.Token) {
	for text != "" {
		for _, rule := range cudaRules() {
			token := chroma.Token{Type: rule.token, Value: rule.pattern.FindString(text)}
			if token.Value == "" {
				continue
			}
			text = text[len(token.Value):]
			if token.Type == chroma.Name {
				token.Type = chroma.Text
				if strings.HasPrefix(text, "(") {
					token.Type = chroma.NameFunction
				}
			}
			tokens = append(tokens, token)
			break
		}
	}
	return tokens
}
