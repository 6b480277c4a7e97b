package launch

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// field is a node on its way into a Launch. Its node is nil if the file lacks it. After the first
// mistake, which the parser keeps, readers return harmless values, so callers need not check each one.
type field struct {
	*node
	path   string
	around int32 // the line of the object that holds it
	parser *parser
}

func (f field) present() bool { return f.node != nil }

func (f field) failf(format string, args ...any) {
	line := f.around
	if f.present() {
		line = f.line
	}
	if f.parser.err == nil {
		f.parser.err = &Error{int(line), f.path, fmt.Sprintf(format, args...)}
	}
}

func (f field) unexpected(expected string) {
	if f.present() {
		f.failf("expected %s, found %s", expected, f.describe())
	} else {
		f.failf("missing; expected %s", expected)
	}
}

func (f field) is(kind nodeKind, expected string) bool {
	if !f.present() || f.kind != kind {
		f.unexpected(expected)
	}
	return f.parser.err == nil
}

func (f field) child(n *node, path string) field {
	f.parser.launch.lines[path] = int(n.line)
	return field{n, path, f.line, f.parser}
}

func (f field) get(key string) field {
	if !f.present() {
		return field{nil, join(f.path, key), f.around, f.parser}
	}
	for i := range f.items {
		if f.items[i].key == key {
			return f.child(&f.items[i], join(f.path, key))
		}
	}
	return field{nil, join(f.path, key), f.line, f.parser}
}

// members returns the fields of an object, or none if it is absent.
func (f field) members() []field {
	if !f.present() || !f.is(objectNode, "an object in { }") {
		return nil
	}
	members := make([]field, len(f.items))
	seen := map[string]bool{}
	for i := range f.items {
		key := f.items[i].key
		members[i] = f.child(&f.items[i], join(f.path, shorten(key)))
		if seen[key] {
			members[i].failf("given twice")
		}
		seen[key] = true
	}
	return members
}

// object checks that f is an object with none but the allowed fields.
func (f field) object(allowed []string) bool {
	f.is(objectNode, "an object in { }")
	for _, member := range f.members() {
		if f.parser.err == nil && !slices.Contains(allowed, member.key) {
			member.failf("unknown field; %s", hint(member.key, allowed))
		}
	}
	return f.parser.err == nil
}

// oneOf returns the one among keys that the object has, if any.
func (f field) oneOf(keys []string) (found field) {
	for _, key := range keys {
		if member := f.get(key); member.present() && found.present() {
			member.failf("cannot be given together with %q", found.key)
		} else if member.present() {
			found = member
		}
	}
	return found
}

// forbid reports any of keys that the object has.
func (f field) forbid(why string, keys ...string) {
	for _, key := range keys {
		if member := f.get(key); member.present() {
			member.failf("%s", why)
		}
	}
}

func (f field) list(expected string) []field {
	if !f.is(listNode, expected) {
		return nil
	}
	items := make([]field, len(f.items))
	for i := range items {
		items[i] = f.child(&f.items[i], indexed(f.path, i))
	}
	return items
}

func (f field) string(expected string) string {
	if !f.is(stringNode, expected) {
		return ""
	}
	return f.text
}

// choice returns the position of f's string among choices, or zero if f is absent.
func (f field) choice(choices ...string) int {
	if !f.present() || !f.is(stringNode, "one of "+strings.Join(choices, ", ")) {
		return 0
	}
	i := slices.Index(choices, f.text)
	if i < 0 {
		f.unexpected("one of " + strings.Join(choices, ", "))
	}
	return max(i, 0)
}

func (f field) flag() bool {
	if f.present() && (f.kind != wordNode || f.text == "null") {
		f.unexpected("true or false")
	}
	return f.present() && f.text == "true"
}

func (f field) number(t Type) uint64 {
	if !f.present() || f.kind != numberNode && f.kind != stringNode {
		f.unexpected("a number")
		return 0
	}
	bits, err := t.ParseNumber(f.text)
	if err != nil {
		f.failf("%v", err)
	}
	return bits
}

func (f field) numberOr(t Type, otherwise uint64) uint64 {
	if !f.present() {
		return otherwise
	}
	return f.number(t)
}

// numbers returns the bytes of a list of numbers, which may be long.
func (f field) numbers(t Type) []byte {
	if !f.is(listNode, "a list of numbers") {
		return nil
	}
	data := make([]byte, 0, len(f.items)*t.Size())
	for i := range f.items {
		bits, err := t.ParseNumber(f.items[i].text)
		if err != nil {
			f.child(&f.items[i], indexed(f.path, i)).number(t)
			break
		}
		data = t.Append(data, bits)
	}
	return data
}

func (f field) integer(low, high int64) int64 {
	if f.present() {
		if bits, ok := S64.parseInteger(f.text); ok && int64(bits) >= low && int64(bits) <= high {
			return int64(bits)
		}
	}
	f.unexpected(fmt.Sprintf("a whole number from %d to %d", low, high))
	return low
}

func (f field) integerOr(low, high, otherwise int64) int64 {
	if !f.present() {
		return otherwise
	}
	return f.integer(low, high)
}

// among returns f's number, which must be one of choices, or the first choice if f is absent.
func (f field) among(choices ...int) int {
	if !f.present() {
		return choices[0]
	}
	n, err := strconv.Atoi(f.text)
	if err != nil || !slices.Contains(choices, n) {
		f.unexpected("one of " + strings.ReplaceAll(strings.Trim(fmt.Sprint(choices), "[]"), " ", ", "))
		return choices[0]
	}
	return n
}

// sizes returns a list of between least and most numbers, each from 1 to high.
func (f field) sizes(least, most int, high int64) []int64 {
	expected := fmt.Sprintf("a list of %d to %d sizes", least, most)
	if least == most {
		expected = fmt.Sprintf("a list of %d", least)
	}
	if f.is(listNode, expected) && (len(f.items) < least || len(f.items) > most) {
		f.unexpected(expected)
	}
	var sizes []int64
	for _, item := range f.list(expected) {
		sizes = append(sizes, item.integer(1, high))
	}
	return sizes
}

func (f field) base64() []byte {
	data, err := base64.StdEncoding.DecodeString(f.string("a string of base64"))
	if err != nil {
		f.failf("%v", err)
	}
	return data
}
