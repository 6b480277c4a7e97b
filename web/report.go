//go:build !js

package web

import (
	"io"

	"github.com/warpglass/warpglass/ptx"
	"github.com/warpglass/warpglass/web/internal/report"
)

// ReportOptions say what a report covers.
type ReportOptions = report.Options

// WriteReport writes functions' annotated code, graphs and advice as an HTML file that has no script
// and needs nothing else.
func WriteReport(w io.Writer, document *ptx.Document, options ReportOptions) error {
	return report.Write(w, document, options)
}
