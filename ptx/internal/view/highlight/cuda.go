package highlight

import (
	"regexp"
	"strings"
	"sync"
)

type cudaRule struct {
	pattern *regexp.Regexp
	token   class
}

// cudaRules are tried in order at the start of each token. The last matches anything.
var cudaRules = sync.OnceValue(func() []cudaRule {
	rule := func(pattern string, token class) cudaRule {
		return cudaRule{regexp.MustCompile(`^(?:` + pattern + `)`), token}
	}
	return []cudaRule{
		rule(`\s+`, plain),
		rule(`//.*|(?s)/\*.*?(\*/|$)`, comment),
		rule(`#[ \t]*include.*|#[ \t]*\w+`, directive),
		rule(`"(\\.|[^"\\\n])*"?|'(\\.|[^'\\\n]){1,8}'`, quoted),
		rule(`\.?\d([eE][+-]|[\w.'])*`, number),
		rule(`__[a-z_]+__\b`, space),
		rule(`(threadIdx|blockIdx|blockDim|gridDim|warpSize|__CUDA_ARCH__)\b`, builtin),
		rule(`(u?(char|short|int|long|longlong)[1-4]?|(float|double|half)[1-4]?|__half2?|void|bool|unsigned|signed|auto|dim3|size_t|u?int\d+_t)\b`, typeName),
		rule(`(if|else|for|while|do|switch|case|default|break|continue|return|goto|struct|class|union|enum|template|typename|typedef|using|`+
			`namespace|const|constexpr|volatile|static|extern|inline|virtual|operator|public|private|protected|sizeof|new|delete|asm|`+
			`true|false|nullptr|this|\w+_cast)\b`, keyword),
		rule(`\w+`, symbol),
		rule(`(?s).`, plain),
	}
})

func scanCUDA(text string) (tokens []piece) {
	for text != "" {
		for _, rule := range cudaRules() {
			token := piece{class: rule.token, text: rule.pattern.FindString(text)}
			if token.text == "" {
				continue
			}
			text = text[len(token.text):]
			if token.class == symbol && !strings.HasPrefix(text, "(") {
				token.class = plain
			}
			tokens = append(tokens, token)
			break
		}
	}
	return tokens
}
