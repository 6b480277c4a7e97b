package buildlog

import (
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
)

// A record is one thing that a tool said, apart from what the build system put around it.
type record struct {
	prefix     string
	tool       string
	severity   diagnostic.Severity
	source     string
	sourceLine int
	text       string
	arch       string
}

func findRecord(line string) (record, bool) {
	r, found := findHeading(line)
	if !found {
		r, found = findFigures(line)
	}
	r.trimEnd()
	return r, found
}

var tools = []string{"ptxas", "nvlink", "nvcc", "fatbinary"}

// findHeading reads a line of the form "TOOL [FILE, line N;] SEVERITY : TEXT", wherever it starts.
func findHeading(line string) (record, bool) {
	for at := 0; ; at++ {
		n := strings.IndexByte(line[at:], ':')
		if n < 0 {
			return record{}, false
		}
		at += n
		before := strings.TrimRight(line[max(0, at-maxHeading):at], " \t")
		severity, rest := cutSeverity(before)
		if severity == "" {
			continue
		}
		r := record{severity: severity, text: line[at+1:]}
		padded := strings.HasSuffix(line[:at], "  ") || severity == diagnostic.Warning && line[at-1] == ' ' && rest == ""
		if r.readOrigin(rest) || padded {
			return r, true
		}
	}
}

// maxHeading bounds the look back from a colon, so that a line full of colons costs no more than others.
const maxHeading = 1024

func cutSeverity(text string) (diagnostic.Severity, string) {
	if rest, found := strings.CutSuffix(text, "info"); found {
		return diagnostic.Note, rest
	}
	for _, severity := range [...]diagnostic.Severity{diagnostic.Warning, diagnostic.Error, diagnostic.Fatal} {
		if rest, found := strings.CutSuffix(text, string(severity)); found {
			return severity, rest
		}
	}
	return "", text
}

// readOrigin reads the tool and the place in the PTX from what stands before the severity.
func (r *record) readOrigin(text string) bool {
	r.prefix = text
	text = strings.TrimRight(text, " \t:")
	if place, found := strings.CutSuffix(text, ";"); found {
		if at := strings.LastIndex(place, ", line "); at >= 0 {
			r.tool = "ptxas"
			r.sourceLine, _ = strconv.Atoi(place[at+len(", line "):])
			r.prefix, r.source, found = cutLast(place[:at], "ptxas ")
			if !found {
				r.prefix, r.source = "", strings.TrimSpace(place[:at])
			}
			return true
		}
	}
	text = strings.TrimSuffix(text, ".exe")
	for _, tool := range tools {
		if prefix, found := strings.CutSuffix(text, tool); found {
			r.prefix, r.tool = prefix, tool
			return true
		}
	}
	return false
}

// findFigures reads a line that gives figures without a heading.
func findFigures(line string) (record, bool) {
	at := strings.Index(line, " bytes stack frame")
	before := line
	if at >= 0 {
		at = len(strings.TrimRight(line[:at], digits))
		before = line[:at]
	}
	for _, start := range [...]string{entryWords, propertiesWords} {
		if n := strings.Index(before, start); n >= 0 {
			at, before = n, line[:n]
		}
	}
	if at < 0 {
		at = strings.Index(line, "Used ")
		if at < 0 || !isUsage(line[at:]) {
			return record{}, false
		}
	}
	return record{prefix: line[:at], severity: diagnostic.Note, text: line[at:]}, true
}

const (
	entryWords      = "Compiling entry function"
	propertiesWords = "Function properties for"
	digits          = "0123456789"
)

func isUsage(text string) bool {
	if !strings.HasPrefix(text, "Used ") && !strings.HasPrefix(text, "used ") {
		return false
	}
	rest := trimDigits(text[len("used "):])
	return len(rest) < len(text)-len("used ") && strings.HasPrefix(rest, " register")
}

// trimEnd removes what build tools and tables put after a record.
func (r *record) trimEnd() {
	r.text = strings.TrimRight(strings.TrimSpace(r.text), " \t|")
	if strings.HasSuffix(r.text, "}") && strings.Contains(r.prefix, `{"`) {
		r.text = r.text[:stringEnd(r.text)]
	}
	if strings.HasSuffix(r.text, "proj]") {
		r.text, _, _ = cutLast(r.text, " [")
	}
	if strings.HasSuffix(r.text, ")") {
		r.text, _, _ = strings.Cut(r.text, " (TaskId:")
		if text, target, found := cutLast(r.text, " (target: "); found {
			r.text, r.arch = text, strings.TrimSuffix(target, ")")
		}
	}
}

// stringEnd finds the quote that closes the JSON string in which text starts.
func stringEnd(text string) int {
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at
		}
	}
	return len(text)
}

// jobOf returns what names the job in a prefix: MSBuild's "12>", BuildKit's "#14", "[rank0]",
// "pid=7" or Compose's "web-1 |". Times and line numbers, which change from line to line, are left out.
func jobOf(prefix string) string {
	job := ""
	for at := range len(prefix) {
		switch prefix[at] {
		case '>':
			if start := len(strings.TrimRight(prefix[:at], digits)); start < at {
				job += prefix[start : at+1]
			}
		case '#', '=':
			if end := len(prefix) - len(trimDigits(prefix[at+1:])); end > at+1 && (prefix[at] == '#' || strings.HasSuffix(prefix[:at], "pid")) {
				job += prefix[at:end]
			}
		case ']':
			if _, name, found := cutLast(lastWord(prefix[:at]), "["); found && isJobName(name) {
				job += name
			}
		case '|':
			if word := lastWord(strings.TrimRight(prefix[:at], " ")); word != "" && !isDigit(word[0]) {
				job += word
			}
		}
	}
	return job
}

// isJobName tells "rank0" and "pkg:make" from times and counts of progress.
func isJobName(text string) bool {
	return text != "" && (!isDigit(text[0]) || !strings.ContainsAny(text, ":/%."))
}

func lastWord(text string) string { return text[strings.LastIndexAny(text, " \t")+1:] }

func trimDigits(text string) string {
	for text != "" && isDigit(text[0]) {
		text = text[1:]
	}
	return text
}

// findOutput reads a line with which a build tool announces a file. Of such tools only make lets
// the announcements of parallel jobs run ahead of their output.
func findOutput(line string) (prefix, file string, byMake bool) {
	for _, words := range [...]string{"Building CUDA object ", "Building NVCC (Device) object ", "Linking CUDA device code ", "Compiling CUDA source file ", "Generating ", "FAILED: "} {
		if prefix, rest, found := strings.Cut(line, words); found {
			file = strings.TrimSuffix(strings.TrimSpace(strings.TrimPrefix(rest, "[code=1] ")), "...")
			if words == "Generating " && !hasAnySuffix(file, ".cubin", ".fatbin", ".o", ".obj", ".ptx") {
				return "", "", false
			}
			return prefix, file, strings.Contains(prefix, "%]")
		}
	}
	for _, tool := range [...]string{"nvcc", "ptxas", "clang"} {
		if prefix, command, found := strings.Cut(line, tool); found {
			if _, rest, found := strings.Cut(command, " -o "); found {
				file, _, _ = strings.Cut(strings.TrimLeft(rest, ` "`), " ")
				return prefix, strings.TrimSuffix(file, `"`), false
			}
		}
	}
	return "", "", false
}

func cutLast(text, separator string) (before, after string, found bool) {
	at := strings.LastIndex(text, separator)
	if at < 0 {
		return text, "", false
	}
	return text[:at], text[at+len(separator):], true
}

func hasAnySuffix(text string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(text, suffix) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return c-'0' < 10 }
