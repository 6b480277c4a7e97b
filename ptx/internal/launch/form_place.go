package launch

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"
)

// place is a spot in a launch file's JSON. Its node is nil if nothing is there yet.
type place struct {
	node      *node
	path, key string
	create    func() *node // makes the node, and any around it
	remove    func()
}

func (p place) text() string {
	if p.node == nil {
		return ""
	}
	return p.node.text
}

// as returns the place's node, replaced with an empty one unless it is of this kind.
func (p place) as(kind nodeKind) *node {
	n := p.node
	if n == nil {
		n = p.create()
	}
	if n.kind != kind {
		*n = node{kind: kind, key: n.key}
	}
	return n
}

func (p place) set(value node) {
	n := p.as(value.kind)
	value.key = n.key
	*n = value
}

func (n *node) find(key string) *node {
	for i := 0; n != nil && n.kind == objectNode && i < len(n.items); i++ {
		if n.items[i].key == key {
			return &n.items[i]
		}
	}
	return nil
}

func (n *node) drop(keys ...string) {
	n.items = slices.DeleteFunc(n.items, func(item node) bool { return slices.Contains(keys, item.key) })
}

func (p place) member(key string) place {
	return place{
		node: p.node.find(key), path: join(p.path, shorten(key)), key: key,
		create: func() *node {
			n := p.as(objectNode)
			n.add(key, node{})
			return n.find(key)
		},
		remove: func() { p.as(objectNode).drop(key) },
	}
}

// item returns a place in a list. Creating it fills any gap before it with padding.
func (p place) item(i int, padding node) place {
	item := place{path: indexed(p.path, i)}
	if p.node != nil && p.node.kind == listNode && i < len(p.node.items) {
		item.node = &p.node.items[i]
		item.remove = func() { p.node.items = slices.Delete(p.node.items, i, i+1) }
	}
	item.create = func() *node {
		list := p.as(listNode)
		for len(list.items) <= i {
			list.add("", padding)
		}
		return &list.items[i]
	}
	return item
}

// children returns as many of a list's items or an object's members as a form can show.
func (p place) children() (children []place) {
	for i := 0; p.node != nil && i < min(len(p.node.items), maxRows); i++ {
		if p.node.kind == listNode {
			children = append(children, p.item(i, node{}))
		} else {
			children = append(children, p.member(p.node.items[i].key))
		}
	}
	return children
}

// typedNode keeps what is no JSON number as a string: "nan" and "0xff" belong in one, and a mistake is not lost.
func typedNode(text string) node {
	text = strings.TrimSpace(text)
	if strings.IndexAny(text, "-0123456789") == 0 && json.Valid([]byte(text)) {
		return node{kind: numberNode, text: text}
	}
	return textNode(text)
}

func (p place) input(label string, set func(string)) Input {
	return Input{Field: p.path, Label: label, Text: p.text(), set: set}
}

func (p place) name(label string) Input {
	return p.input(label, func(text string) { p.set(textNode(text)) })
}

func (p place) menu(label string, choices []string) Input {
	in := p.name(label)
	in.Choices = choices
	return in
}

func (p place) number(label, placeholder string) Input {
	in := p.input(label, func(text string) { p.set(typedNode(text)) })
	if p.node == nil {
		in.Placeholder = placeholder
	}
	return in
}

// optional is a number that leaves the file when its input is emptied.
func (p place) optional(label, placeholder string) Input {
	in := p.input(label, func(text string) {
		if strings.TrimSpace(text) == "" {
			p.remove()
		} else {
			p.set(typedNode(text))
		}
	})
	in.Placeholder = placeholder
	return in
}

// list takes numbers as they are typed or pasted from a column, an array or a C initialiser.
func (p place) list(label string) Input {
	in := p.input(label, func(text string) {
		words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;[]{}"`, r) })
		p.set(listOf(words, typedNode))
	})
	if p.node != nil && p.node.kind == listNode {
		words := make([]string, len(p.node.items))
		for i, item := range p.node.items {
			words[i] = item.text
		}
		in.Text = strings.Join(words, ", ")
	}
	return in
}

// firstOf returns the first of these members that an object has, or else a place with no key.
func (p place) firstOf(keys []string) place {
	for _, key := range keys {
		if member := p.member(key); member.node != nil {
			return member
		}
	}
	return place{}
}
