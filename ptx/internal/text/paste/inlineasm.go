package paste

import (
	"slices"
	"strconv"
	"strings"
)

// An asmStatement is CUDA's asm("template" : outputs : inputs).
type asmStatement struct {
	template []literal
	operands []string // the C++ expressions, in the order of %0, %1 …
}

// readInlineAsm takes the PTX out of a text that is nothing but asm statements. Operands become registers that
// are named after their expressions.
func readInlineAsm(text string) *rewrite {
	r := &rewrite{in: text, note: "Took the PTX out of an asm statement, and named its operands after the C++ ones."}
	for at := skipBlank(text, 0); at < len(text); at = skipBlank(text, at) {
		var statement asmStatement
		at = statement.read(text, at)
		if at < 0 {
			return nil
		}
		statement.write(r)
	}
	if r.out.Len() == 0 {
		return nil
	}
	return r
}

// skipBlank skips white space, comments, and the backslashes that continue a macro.
func skipBlank(text string, at int) int {
	for {
		at = skip(text, at, func(c byte) bool { return isSpace(c) || c == '\n' || c == '\\' })
		switch {
		case strings.HasPrefix(text[at:], "//"):
			at = lineAt(text, at).next
		case strings.HasPrefix(text[at:], "/*"):
			at = longLiteral(text, at+2, "*/", true).next
		default:
			return at
		}
	}
}

// read returns the end of the statement that starts at an offset, or -1 if there is none.
func (s *asmStatement) read(text string, at int) int {
	for first := true; first || !strings.HasPrefix(text[at:], "("); first = false {
		end := skip(text, at, isWord)
		if word := strings.Trim(text[at:end], "_"); first && word != "asm" || !first && word != "volatile" {
			return -1
		}
		at = skipBlank(text, end)
	}
	inTemplate := true
	for at = skipBlank(text, at+1); at < len(text) && text[at] != ')'; at = skipBlank(text, at) {
		lit, quoted := literalAt(text, at)
		switch {
		case quoted && inTemplate:
			s.template, at = append(s.template, lit), lit.next
		case quoted: // a constraint or a clobber
			at = lit.next
		case text[at] == '(' && !inTemplate:
			end := closingBracket(text, at)
			s.operands, at = append(s.operands, text[at+1:end]), min(end+1, len(text))
		case text[at] == ':' || text[at] == ',' || text[at] == 'R':
			inTemplate, at = inTemplate && text[at] == 'R', at+1
		default:
			return -1
		}
	}
	if at == len(text) {
		return -1
	}
	return skip(text, skipBlank(text, at+1), func(c byte) bool { return c == ';' })
}

func closingBracket(text string, at int) int {
	for depth := 0; at < len(text); at++ {
		switch text[at] {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			break
		}
	}
	return at
}

func (s *asmStatement) write(r *rewrite) {
	names := make([]string, len(s.operands))
	for k, expression := range s.operands {
		names[k] = operandName(expression)
		if slices.Contains(names[:min(k, maxAsmOperands)], names[k]) && names[k][0] == '%' {
			names[k] += "_" + strconv.Itoa(k)
		}
	}
	for _, lit := range s.template {
		for at := lit.from; at < lit.to; {
			percent := skip(r.in[:lit.to], at, func(c byte) bool { return c != '%' })
			if lit.raw {
				r.keep(at, percent)
			} else {
				r.unescape(at, percent)
			}
			at = r.putOperand(percent, lit.to, names)
		}
	}
	if n := len(s.template); n > 0 && !strings.HasSuffix(r.out.String(), "\n") {
		r.put("\n", min(s.template[n-1].to, len(r.in)-1))
	}
}

// maxAsmOperands is more than any instruction takes. It bounds the search for equal names.
const maxAsmOperands = 300

// putOperand writes what the percent sign at an offset stands for, and returns where the text goes on.
func (r *rewrite) putOperand(at, limit int, names []string) int {
	if at == limit {
		return at
	}
	end := skip(r.in[:limit], at+1, isDigit)
	k, err := strconv.Atoi(r.in[at+1 : end])
	switch {
	case err == nil && k < len(names):
		for i := range len(names[k]) { // byte by byte, since the name may be longer than what it stands for
			r.put(names[k][i:i+1], min(at+i, end-1))
		}
	case strings.HasPrefix(r.in[at:limit], "%%"):
		r.put("%", at+1)
		return at + 2
	case strings.HasPrefix(r.in[at:limit], "%="): // a number that makes labels unique
		r.put("0", at)
		return at + 2
	default:
		r.keep(at, end)
	}
	return end
}

var (
	isCast     = matcher(`\A(\([\w\s:*&]+\)\s*[\w(*&]|\w+_cast\s*<)`)
	isConstant = matcher(`\A-?(0[xX][[:xdigit:]]+|\d+|\d+\.\d*)\z`)
	// isReserved matches the names that PTX would take for one of its special registers.
	isReserved = matcher(`(?i)\A(n?(t|cta|lane|warp|sm|grid|cluster)id|(clock|globaltimer|lanemask_|cluster_n?cta|envreg).*|\w+_smem_size|(thread|block)idx|(block|grid)dim|warpsize)\z`)
)

// longestOperandName keeps the PTX from growing much beyond the statement.
const longestOperandName = 32

// operandName returns a number as it is, and for another expression a register's name made of its words.
func operandName(expression string) string {
	expression = strings.TrimSpace(expression)
	if isCast(expression) {
		expression = expression[strings.IndexAny(expression, ")>")+1:]
	}
	for _, suffix := range []string{"uUlL", "fF"} {
		if number := strings.TrimRight(expression, suffix); isConstant(number) {
			return number
		}
	}
	name := strings.Join(strings.FieldsFunc(expression, func(c rune) bool { return c > 127 || !isWord(byte(c)) }), "_")
	if name == "" || isDigit(name[0]) || isReserved(name) {
		name = "_" + name
	}
	return "%" + name[:min(len(name), longestOperandName)]
}
