package paste

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"
)

// minArray is the length of the shortest list of numbers that is tried as text.
const minArray = 24

// decodeByteArrays takes modules out of lists of numbers, as bin2c and xxd -i write them.
func decodeByteArrays(text string) *rewrite {
	if mentionsModule(text) {
		return nil
	}
	r := &rewrite{in: text, note: "Decoded the code from an array of bytes."}
	for at := 0; at < len(text); {
		scan := scanDecimal
		if startsHex(text[at:]) {
			scan = scanHex
		} else if !isDigit(text[at]) {
			at = max(at+1, skip(text, at, isWord))
			continue
		}
		var values []byte
		end := scan(text, at, func(value byte, _ int) { values = append(values, value) })
		if len(values) >= minArray && holdsModule(string(values)) {
			scan(text, at, r.putByte)
		}
		at = max(end, skip(text, at, isWord))
	}
	if r.out.Len() == 0 {
		return nil
	}
	return r
}

// decodeLongWords takes modules out of hexadecimal digits or base64, on one line or several.
func decodeLongWords(text string) *rewrite {
	if mentionsModule(text) {
		return nil
	}
	inWord := func(c byte) bool { return isLetter(c) || isDigit(c) || c == '+' || c == '/' }
	r := &rewrite{in: text, note: "Decoded the code from hexadecimal or base64."}
	for at := 0; at < len(text); {
		end := skip(text, at, inWord)
		if end-at < 2*minArray {
			at = end + 1
			continue
		}
		end = skip(text, end, func(c byte) bool { return inWord(c) || c == '\n' })
		digits := strings.ReplaceAll(text[at:end], "\n", "")
		// Either keeps what it has decoded when other text follows.
		values, _ := hex.DecodeString(digits)
		if len(values) < minArray {
			values, _ = base64.RawStdEncoding.DecodeString(digits)
		}
		if holdsModule(string(values)) {
			for i, value := range values {
				r.putByte(value, at+int(int64(i)*int64(end-at)/int64(len(values))))
			}
		}
		at = end
	}
	if r.out.Len() == 0 {
		return nil
	}
	return r
}

func (r *rewrite) putByte(value byte, at int) {
	if value != 0 && value < utf8.RuneSelf {
		r.put(string(rune(value)), at)
	}
}

// scanDecimal visits the list of byte values that starts at an offset, and returns its end.
func scanDecimal(text string, at int, visit func(value byte, at int)) int {
	for at < len(text) && isDigit(text[at]) && !startsHex(text[at:]) {
		end := skip(text, at, isWord)
		value, err := strconv.ParseUint(text[at:end], 0, 8)
		if err != nil {
			return end
		}
		visit(byte(value), at)
		at = skip(text, end, func(c byte) bool { return isSpace(c) || c == '\n' || c == ',' })
	}
	return at
}

func isHex(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 6 }

func startsHex(text string) bool {
	return len(text) > 2 && (text[0] == '0' || text[0] == '\\') && text[1]|0x20 == 'x' && isHex(text[2])
}

// scanHex is scanDecimal for bytes or little-endian words in hexadecimal. These cannot be mistaken,
// so anything short may stand between them: a line number, a comment, an assembler's directive.
func scanHex(text string, at int, visit func(value byte, at int)) int {
	const longestGap = 60
	var word [8]byte
	end := at
	for ; at < min(len(text), end+longestGap); at = max(at+1, end) {
		if !startsHex(text[at:]) {
			continue
		}
		end = skip(text, at+2, isHex)
		value, _ := strconv.ParseUint(text[at+2:end], 16, 64)
		binary.LittleEndian.PutUint64(word[:], value)
		for i, b := range word[:min((end-at-1)/2, len(word))] {
			visit(b, at+i)
		}
	}
	return end
}

// decodeHexDump reads the rows of xxd and hexdump -C: an offset, sixteen bytes, and the same as text.
func decodeHexDump(text string) *rewrite {
	r := &rewrite{in: text, note: "Decoded the code from a hex dump."}
	for l := range lines(text) {
		at := skip(l.text, 0, isHex)
		if at != 8 || l.text[7] != '0' {
			if r.out.Len() == 0 && l.start > maxPrefix*4 {
				return nil
			}
			continue
		}
		for at, n := at+1, 0; n < 16; at, n = at+2, n+1 {
			from := at
			at = skip(l.text, at, isSpace)
			value, err := hex.DecodeString(l.text[min(at, len(l.text)):min(at+2, len(l.text))])
			if err != nil || len(value) == 0 || at-from > 2 {
				break
			}
			r.putByte(value[0], l.start+at)
		}
	}
	if !holdsModule(r.out.String()) {
		return nil
	}
	return r
}
