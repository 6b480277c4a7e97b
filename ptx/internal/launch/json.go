package launch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxDepth bounds the nesting of a launch file.
const maxDepth = 64

type nodeKind uint8

const (
	wordNode nodeKind = iota // true, false or null
	numberNode
	stringNode
	listNode
	objectNode
)

// node is a JSON value that keeps what encoding/json's own trees lose: lines, order and digits.
type node struct {
	kind  nodeKind
	line  int32
	key   string // in the object around it
	text  string
	items []node
}

func (n *node) describe() string {
	switch n.kind {
	case listNode:
		return fmt.Sprintf("a list of %d", len(n.items))
	case objectNode:
		return "an object"
	case stringNode:
		return quoted(n.text)
	}
	return shorten(n.text)
}

// Decode returns a launch file in UTF-8, without a byte-order mark.
func Decode(file []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	return text, err
}

func readJSON(data []byte) (*node, error) {
	data, err := Decode(data)
	if err != nil {
		return nil, &Error{Message: err.Error()}
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, &Error{Line: 1, Message: "the file is empty"}
	}
	var broken *json.SyntaxError
	if errors.As(json.Unmarshal(data, new(json.RawMessage)), &broken) {
		return nil, explainSyntax(data, broken)
	}
	r := treeReader{data: data, decoder: json.NewDecoder(bytes.NewReader(data)), line: 1}
	r.decoder.UseNumber()
	root, err := r.value(0)
	return &root, err
}

// explainSyntax names the usual ways in which people depart from JSON.
func explainSyntax(data []byte, broken *json.SyntaxError) error {
	at := max(int(broken.Offset)-1, 0)
	before, rest := bytes.TrimRight(data[:at], " \t\r\n"), string(data[at:min(at+8, len(data))])
	message := "not valid JSON: " + broken.Error()
	switch {
	case strings.Contains(message, "unexpected end"):
		message = "the file ends too early: a closing bracket or quote is missing"
	case bytes.HasSuffix(before, []byte(",")) && strings.ContainsAny(rest[:1], "]}"):
		at, message = len(before), "JSON allows no comma before "+rest[:1]
	case len(before) == 0 && bytes.Contains(data, []byte(".entry")):
		message = "this is PTX, where a launch file in JSON is expected"
	case rest[0] == '`':
		message = "remove the Markdown fence (```) around the JSON"
	case strings.ContainsAny(rest[:1], "/#"):
		message = "JSON allows no comments"
	case rest[0] == '\'' || strings.HasPrefix(rest, "“"):
		message = `JSON needs straight double quotes (")`
	case strings.HasPrefix(rest, "NaN") || rest == "Infinity":
		message = `write "nan", "inf" or "-inf", in quotes`
	case rest[0] == 'x' && bytes.HasSuffix(before, []byte("0")):
		message = `write a hexadecimal number in quotes, as in "0xff"`
	case strings.ContainsAny(rest[:1], `"{[`) && strings.Contains(message, "after") && !strings.HasSuffix(message, "key"):
		at, message = len(before), "a comma is missing"
	}
	return &Error{Line: 1 + bytes.Count(data[:at], []byte("\n")), Message: message}
}

type treeReader struct {
	data    []byte
	decoder *json.Decoder
	offset  int64
	line    int32
}

func (r *treeReader) token() (json.Token, error) {
	token, err := r.decoder.Token()
	r.line += int32(bytes.Count(r.data[r.offset:r.decoder.InputOffset()], []byte("\n")))
	r.offset = r.decoder.InputOffset()
	return token, err
}

func (r *treeReader) value(depth int) (node, error) {
	token, err := r.token()
	n := node{line: r.line}
	switch token := token.(type) {
	case json.Number:
		n.kind, n.text = numberNode, string(token)
	case string:
		n.kind, n.text = stringNode, token
	case bool:
		n.text = fmt.Sprint(token)
	case json.Delim:
		n.kind = listNode
		if token == '{' {
			n.kind = objectNode
		}
		err = r.items(&n, depth+1)
	default:
		n.text = "null"
	}
	return n, err
}

func (r *treeReader) items(n *node, depth int) error {
	if depth > maxDepth {
		return &Error{Line: int(r.line), Message: fmt.Sprintf("nested more than %d deep", maxDepth)}
	}
	for r.decoder.More() {
		var key node
		var err error
		if n.kind == objectNode {
			if key, err = r.value(depth); err != nil {
				return err
			}
		}
		item, err := r.value(depth)
		if err != nil {
			return err
		}
		item.key = key.text
		n.items = append(n.items, item)
	}
	_, err := r.token()
	return err
}

// lineWidth is where written launch files wrap.
const lineWidth = 100

// writeFlat writes n on one line, giving up once out is longer than limit.
func (n *node) writeFlat(out []byte, limit int) []byte {
	switch n.kind {
	case stringNode:
		literal, _ := json.Marshal(n.text) // a string always marshals
		return append(out, literal...)
	case wordNode, numberNode:
		return append(out, n.text...)
	}
	out = append(out, n.brackets()[0])
	for i := 0; i < len(n.items) && len(out) <= limit; i++ {
		if i > 0 {
			out = append(out, ", "...)
		}
		out = n.items[i].writeFlat(n.writeKey(out, i), limit)
	}
	return append(out, n.brackets()[1])
}

func (n *node) brackets() string {
	if n.kind == objectNode {
		return "{}"
	}
	return "[]"
}

func (n *node) writeKey(out []byte, i int) []byte {
	if n.kind != objectNode {
		return out
	}
	key := node{kind: stringNode, text: n.items[i].key}
	return append(key.writeFlat(out, 0), ": "...)
}

// write writes n on one line if it fits, and otherwise an item, or a row of numbers, to a line.
func (n *node) write(out []byte, indent string) []byte {
	limit := bytes.LastIndexByte(out, '\n') + lineWidth
	if flat := n.writeFlat(out, limit); len(n.items) == 0 || len(flat) <= limit && indent != "" {
		return flat
	}
	out = append(out, n.brackets()[0])
	for i := range n.items {
		item := &n.items[i]
		if i > 0 {
			out = append(out, ',')
		}
		if i > 0 && n.kind == listNode && item.kind < listNode && len(out)+len(item.text)+2 <= limit {
			out = append(out, ' ')
		} else {
			limit = len(out) + lineWidth
			out = append(out, "\n  "+indent...)
		}
		out = item.write(n.writeKey(out, i), indent+"  ")
	}
	return append(out, "\n"+indent+n.brackets()[1:]...)
}
