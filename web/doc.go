// Package web draws what package ptx finds, as SVG and HTML, and serves the page.
package web
