package course

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/text"
)

// pages are the first parts of the addresses that the page answers to, apart from "lessons".
var pages = []string{"", "examples", "reference", "occupancy", "compare", "share"}

// link leads to a lesson, or to a heading or card in it. It is checked once all lessons have been read.
type link struct {
	file          string
	line          int
	lesson, place string
}

// anchor names a heading as GitHub and Markdown editors do.
func anchor(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

// nameHeadings gives each heading its address as its id.
func (p *passage) nameHeadings() {
	id := p.lesson.ID
	_ = ast.Walk(p.root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && n.Kind() == ast.KindHeading {
			base := anchor(p.plainText(n))
			name := base
			for i := 1; slices.Contains(p.places[id], name); i++ {
				name = fmt.Sprint(base, "-", i)
			}
			p.places[id] = append(p.places[id], name)
			n.SetAttribute("id", text.NewMultiLineValueFromString("lessons/"+id+"/"+name, text.IdentityDecoder))
		}
		return ast.WalkContinue, nil
	})
}

// resolveLink turns a link to a lesson's file, or to a place in a lesson, into the page's address for it.
func (p *passage) resolveLink(n *ast.Link) {
	target, err := url.Parse(n.Destination.Str(p.source))
	if err != nil { // a bare %, as in 100%.md
		target, err = url.Parse(strings.ReplaceAll(n.Destination.Str(p.source), "%", "%25"))
	}
	if err != nil || target.IsAbs() || target.Host != "" || strings.HasPrefix(target.Path, "/") {
		return
	}
	to := link{p.name, p.lineOf(n), p.lesson.ID, strings.ToLower(target.Fragment)}
	switch page, path, _ := strings.Cut(target.Fragment, "/"); {
	case target.Path != "":
		to.lesson = p.ids[cleanPath(target.Path)]
		if to.lesson == "" {
			p.failf(p.name, to.line, "%s is no lesson; link to a lesson's .md file, to a page such as #reference/shfl, or to a full address", target.Path)
			return
		}
	case slices.Contains(p.places[to.lesson], to.place):
	case page == "lessons" && path != "":
		to.lesson, to.place, _ = strings.Cut(path, "/")
	case page == "lessons" || slices.Contains(pages, page):
		return
	}
	p.links = append(p.links, to)
	n.Destination = text.NewSingleLineValueFromString(strings.TrimSuffix("#lessons/"+to.lesson+"/"+to.place, "/"), text.IdentityDecoder)
}

// checkLinks reports those that lead nowhere. The site may have other lessons, in files of these names.
func (f *folder) checkLinks(others []string) {
	for _, to := range f.links {
		switch places := f.places[to.lesson]; {
		case f.lessonWithID(to.lesson) == "":
			if !slices.ContainsFunc(others, func(name string) bool { return lessonID(name) == to.lesson }) {
				f.failf(to.file, to.line, "no lesson has the address #lessons/%s", to.lesson)
			}
		case to.place != "" && !slices.Contains(places, to.place):
			f.failf(to.file, to.line, "#%s is no heading or block of %s, which has %q", to.place, f.lessonWithID(to.lesson), places)
		}
	}
}
