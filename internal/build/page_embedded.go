//go:build embedpage

package build

import (
	"embed"
	"io"
	"io/fs"
)

//go:embed embedded
var embedded embed.FS

// Page returns the page that "make build" put into this program.
func Page(io.Writer) (fs.FS, error) { return fs.Sub(embedded, "embedded") }
