package course

import (
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/text"
)

// embedImage puts a picture into its address. An SVG too is shown through <img>, where browsers run none of
// its scripts and load nothing for it.
func (p *passage) embedImage(image *ast.Image) {
	target, err := url.Parse(image.Destination.Str(p.source))
	if err != nil || target.IsAbs() || target.Host != "" {
		p.failf(p.name, p.lineOf(image), "the page loads nothing from other sites; put the picture in the lessons' folder")
		return
	}
	data, err := p.read(target.Path)
	if err != nil {
		p.failf(p.name, p.lineOf(image), "%v", err)
		return
	}
	kind := http.DetectContentType(data)
	if strings.EqualFold(path.Ext(target.Path), ".svg") {
		kind = "image/svg+xml"
		if line, err := p.checkSVG(target.Path); err != nil {
			p.failf(cleanPath(target.Path), line, "%v (the picture at %s:%d)", err, p.name, p.lineOf(image))
		}
	} else if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		p.failf(p.name, p.lineOf(image), "%s is not a PNG, JPEG, GIF, WebP or SVG picture", target.Path)
	}
	image.Destination = text.NewSingleLineValueFromString("data:"+kind+";base64,"+base64.StdEncoding.EncodeToString(data), text.IdentityDecoder)
}

// checkSVG finds what would leave a blank in the page.
func (f *folder) checkSVG(name string) (line int, _ error) {
	svg, err := f.text(name)
	if err != nil {
		return 1, err
	}
	decoder := xml.NewDecoder(strings.NewReader(svg))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	// Illustrator declares entities of its own, even for the namespace, and this reader does not expand them.
	decoder.Strict = !strings.Contains(svg, "<!ENTITY")
	for opened := false; ; {
		token, err := decoder.Token()
		line, _ = decoder.InputPos()
		element, isElement := token.(xml.StartElement)
		switch {
		case errors.Is(err, io.EOF) && opened:
			return 0, nil
		case errors.Is(err, io.EOF), isElement && !opened && (element.Name.Local != "svg" || element.Name.Space == ""):
			return line, errors.New(`an SVG picture begins with <svg xmlns="http://www.w3.org/2000/svg">`)
		case err != nil:
			return line, err
		}
		opened = opened || isElement
		for _, a := range element.Attr {
			if a.Name.Local == "href" && element.Name.Local != "a" && !strings.HasPrefix(a.Value, "#") && !strings.HasPrefix(a.Value, "data:") {
				return line, fmt.Errorf("browsers load nothing for a picture, so embed %.80q in it", a.Value)
			}
		}
	}
}

// pictureHTML lets the address of an SVG through, which goldmark would blank. Every picture's address is embedImage's own.
func pictureHTML(image ast.Node, source []byte) string {
	codeAsText(image, source)
	var out strings.Builder
	_ = html.New(html.WithUnsafe()).Render(&out, source, image) // a Builder takes any write
	return out.String()
}

// codeAsText keeps code in a picture's description, where goldmark would leave it out.
func codeAsText(n ast.Node, source []byte) {
	for _, part := range slices.Collect(n.Children()) {
		if code, ok := part.(*ast.CodeSpan); ok {
			n.ReplaceChild(code, ast.NewText(text.NewSingleLineValueFromString(code.Value.Value(source), text.IdentityDecoder)))
		}
		codeAsText(part, source)
	}
}
